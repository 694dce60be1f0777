#include "common.cuh"

KERNEL multiply(const float4* __restrict__ a, const float4* __restrict__ b,
                float4* __restrict__ product, int width, int height) {
  unsigned i = row() * width + column();
  product[i] = a[i] * b[i];
}
