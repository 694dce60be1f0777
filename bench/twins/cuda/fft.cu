#include "common.cuh"

KERNEL __launch_bounds__(256)
    fft(const float2* __restrict__ roots, const float* __restrict__ signalRe,
        const float* __restrict__ signalIm, float* __restrict__ spectrumRe,
        float* __restrict__ spectrumIm, int width, int height) {
  __shared__ float sharedRe[1024], sharedIm[1024];
  int id = threadIdx.x;
  unsigned first = blockIdx.x * 1024 + id;
  float re[4], im[4];
#pragma unroll
  for (int m = 0; m < 4; ++m) re[m] = signalRe[first + 256 * m], im[m] = signalIm[first + 256 * m];

#pragma unroll
  for (int pass = 0; pass < 5; ++pass) {
    int length = 1 << 2 * pass, place = id & (length - 1);
#pragma unroll
    for (int m = 1; m < 4; ++m) {
      float2 root = roots[m * place * (256 / length)];
      float turned = re[m] * root.x - im[m] * root.y;
      im[m] = re[m] * root.y + im[m] * root.x;
      re[m] = turned;
    }
    float aRe = re[0] + re[2], aIm = im[0] + im[2], bRe = re[0] - re[2], bIm = im[0] - im[2];
    float cRe = re[1] + re[3], cIm = im[1] + im[3], dRe = re[1] - re[3], dIm = im[1] - im[3];
    re[0] = aRe + cRe, re[1] = bRe + dIm, re[2] = aRe - cRe, re[3] = bRe - dIm;
    im[0] = aIm + cIm, im[1] = bIm - dRe, im[2] = aIm - cIm, im[3] = bIm + dRe;
    if (pass == 4) break;

    int to = 4 * (id - place) + place;
#pragma unroll
    for (int m = 0; m < 4; ++m)
      sharedRe[to + m * length] = re[m], sharedIm[to + m * length] = im[m];
    __syncthreads();
#pragma unroll
    for (int m = 0; m < 4; ++m) re[m] = sharedRe[id + 256 * m], im[m] = sharedIm[id + 256 * m];
    __syncthreads();
  }
#pragma unroll
  for (int m = 0; m < 4; ++m)
    spectrumRe[first + 256 * m] = re[m], spectrumIm[first + 256 * m] = im[m];
}
