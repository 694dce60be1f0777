#include "common.cuh"

KERNEL sgemm(const float4* __restrict__ a, const float4* __restrict__ b, float4* __restrict__ c0,
             float4* __restrict__ c1, float4* __restrict__ c2, float4* __restrict__ c3,
             float4* __restrict__ c4, float4* __restrict__ c5, float4* __restrict__ c6,
             float4* __restrict__ c7, int depth, int width, int height) {
  a += 2 * row();
  b += column();
  float4 sums[8] = {};
#pragma unroll 4
  for (int k = 0; k < depth; ++k, a += 2 * height, b += width) {
    float4 upper = a[0], lower = a[1], values = *b;
    float factors[8] = {upper.x, upper.y, upper.z, upper.w, lower.x, lower.y, lower.z, lower.w};
#pragma unroll
    for (int r = 0; r < 8; ++r) sums[r] = values * factors[r] + sums[r];
  }
  float4* outputs[8] = {c0, c1, c2, c3, c4, c5, c6, c7};
#pragma unroll
  for (int r = 0; r < 8; ++r) outputs[r][row() * width + column()] = sums[r];
}
