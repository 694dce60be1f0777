__attribute__((reqd_work_group_size(256, 1, 1))) kernel void reduction(
    global const float4* restrict values, global float* restrict sums, int width, int height) {
  local float partial[256];
  size_t id = get_local_id(0);
  values += get_group_id(0) * 2048 + id;
  float4 lanes = 0;
#pragma unroll
  for (int step = 0; step < 8; ++step) lanes += values[step * 256];
  float sum = (lanes.x + lanes.z) + (lanes.y + lanes.w);
  partial[id] = sum;
#pragma unroll
  for (size_t active = 128; active > 0; active /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < active) partial[id] = sum += partial[id + active];
  }
  if (id == 0) sums[get_group_id(0)] = sum;
}
