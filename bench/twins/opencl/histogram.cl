static inline void count(local uint* bins, uint word) {
  atomic_inc(bins + (word & 255));
  atomic_inc(bins + (word >> 8 & 255));
  atomic_inc(bins + (word >> 16 & 255));
  atomic_inc(bins + (word >> 24));
}

__attribute__((reqd_work_group_size(256, 1, 1))) kernel void histogram(
    global const uint4* restrict bytes, global uint* restrict totals, int width, int height) {
  local uint bins[256];
  size_t id = get_local_id(0);
  bins[id] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  bytes += get_group_id(0) * 4096 + id;
#pragma unroll 4
  for (int step = 0; step < 16; ++step) {
    uint4 words = bytes[step * 256];
    count(bins, words.x);
    count(bins, words.y);
    count(bins, words.z);
    count(bins, words.w);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(totals + id, bins[id]);
}
