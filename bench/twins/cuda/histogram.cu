#include "common.cuh"

__device__ inline void count(unsigned* bins, unsigned word) {
#pragma unroll
  for (int shift = 0; shift < 32; shift += 8) atomicAdd(bins + (word >> shift & 255), 1u);
}

KERNEL __launch_bounds__(256) histogram(const uint4* __restrict__ bytes,
                                        unsigned* __restrict__ totals, int width, int height) {
  __shared__ unsigned bins[256];
  unsigned id = threadIdx.x;
  bins[id] = 0;
  __syncthreads();
  bytes += blockIdx.x * 4096 + id;
#pragma unroll 4
  for (int step = 0; step < 16; ++step) {
    uint4 words = bytes[step * 256];
    count(bins, words.x);
    count(bins, words.y);
    count(bins, words.z);
    count(bins, words.w);
  }
  __syncthreads();
  atomicAdd(totals + id, bins[id]);
}
