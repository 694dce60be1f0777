#include "common.cuh"

KERNEL __launch_bounds__(256)
    reduction(const float4* __restrict__ values, float* __restrict__ sums, int width, int height) {
  __shared__ float partial[256];
  unsigned id = threadIdx.x;
  values += blockIdx.x * 2048 + id;
  float4 lanes = values[0];
#pragma unroll
  for (int step = 1; step < 8; ++step) lanes = lanes + values[step * 256];
  float sum = (lanes.x + lanes.z) + (lanes.y + lanes.w);
  partial[id] = sum;
#pragma unroll
  for (unsigned active = 128; active > 0; active /= 2) {
    __syncthreads();
    if (id < active) partial[id] = sum += partial[id + active];
  }
  if (id == 0) sums[blockIdx.x] = sum;
}
