#define GROUPS_PER_TASK 8

// A group runs on one core, so each barrier is the end of a loop.
static inline void pass(const uniform float roots[], const uniform float fromRe[],
                        const uniform float fromIm[], uniform float toRe[], uniform float toIm[],
                        uniform int length) {
  for (uniform int gang = 0; gang < 256; gang += programCount) {
    int id = gang + programIndex;
    int place = id & (length - 1);
    float re[4], im[4];
    re[0] = fromRe[id], im[0] = fromIm[id];
#pragma unroll
    for (uniform int m = 1; m < 4; ++m) {
      int root = 2 * m * (256 / length) * place;
      float rootRe = roots[root], rootIm = roots[root + 1];
      float pointRe = fromRe[id + 256 * m], pointIm = fromIm[id + 256 * m];
      re[m] = pointRe * rootRe - pointIm * rootIm;
      im[m] = pointRe * rootIm + pointIm * rootRe;
    }
    float aRe = re[0] + re[2], aIm = im[0] + im[2], bRe = re[0] - re[2], bIm = im[0] - im[2];
    float cRe = re[1] + re[3], cIm = im[1] + im[3], dRe = re[1] - re[3], dIm = im[1] - im[3];
    re[0] = aRe + cRe, re[1] = bRe + dIm, re[2] = aRe - cRe, re[3] = bRe - dIm;
    im[0] = aIm + cIm, im[1] = bIm - dRe, im[2] = aIm - cIm, im[3] = bIm + dRe;

    if (length == 1) {
      soa_to_aos4(re[0], re[1], re[2], re[3], toRe + 4 * gang);
      soa_to_aos4(im[0], im[1], im[2], im[3], toIm + 4 * gang);
      continue;
    }
    uniform int first = 4 * gang - 3 * (gang & (length - 1));
#pragma unroll
    for (uniform int m = 0; m < 4; ++m) {
      if (length >= programCount) {
        toRe[first + m * length + programIndex] = re[m];
        toIm[first + m * length + programIndex] = im[m];
      } else {
        toRe[4 * id - 3 * place + m * length] = re[m];
        toIm[4 * id - 3 * place + m * length] = im[m];
      }
    }
  }
}

#define PARAMETERS                                                                              \
  const uniform float roots[], const uniform float signalRe[], const uniform float signalIm[],  \
      uniform float spectrumRe[], uniform float spectrumIm[]

task void transformGroups(PARAMETERS) {
  uniform float re[2][1024], im[2][1024];
  for (uniform int n = 0; n < GROUPS_PER_TASK; ++n) {
    uniform int first = (taskIndex * GROUPS_PER_TASK + n) * 1024;
    pass(roots, signalRe + first, signalIm + first, re[0], im[0], 1);
    pass(roots, re[0], im[0], re[1], im[1], 4);
    pass(roots, re[1], im[1], re[0], im[0], 16);
    pass(roots, re[0], im[0], re[1], im[1], 64);
    pass(roots, re[1], im[1], spectrumRe + first, spectrumIm + first, 256);
  }
}

export void fft(PARAMETERS, uniform int width, uniform int height) {
  launch[width / 256 / GROUPS_PER_TASK]
      transformGroups(roots, signalRe, signalIm, spectrumRe, spectrumIm);
}
