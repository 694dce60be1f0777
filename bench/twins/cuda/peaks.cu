#include "common.cuh"

// The most that the GPU can do. Each thread of an arithmetic probe makes 32 operations a step.

template <typename T>
__device__ void multiplyAdd(T* result, int steps) {
  T chains[16], factor = T(0.5) + column() * T(1e-9);
#pragma unroll
  for (int n = 0; n < 16; ++n) chains[n] = n;
#pragma unroll 16
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (T& chain : chains) chain = fma(chain, factor, T(1));
  }
#pragma unroll
  for (int n = 1; n < 16; ++n) chains[0] += chains[n];
  result[column()] = chains[0];
}

KERNEL peak_float(float* result, int steps) { multiplyAdd(result, steps); }
KERNEL peak_double(double* result, int steps) { multiplyAdd(result, steps); }

KERNEL peak_integer(unsigned* result, int steps) {
  unsigned chains[16], addend = column();
#pragma unroll
  for (int n = 0; n < 16; ++n) chains[n] = n;
#pragma unroll 16
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (unsigned& chain : chains) chain = __funnelshift_r(chain, chain, 7) + addend;
  }
#pragma unroll
  for (int n = 1; n < 16; ++n) chains[0] ^= chains[n];
  result[column()] = chains[0];
}

// Each thread reads 64 bytes. The store keeps the loads alive, and never happens on zeros.
KERNEL peak_bytes(uint4* words, int steps) {
  unsigned any = 0;
#pragma unroll
  for (int n = 0; n < 4; ++n) {
    uint4 word = words[(blockIdx.x * 4 + n) * blockDim.x + threadIdx.x];
    any |= word.x | word.y | word.z | word.w;
  }
  if (any != 0) words[0].x = any;
}
