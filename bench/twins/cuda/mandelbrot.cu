#include "common.cuh"

KERNEL mandelbrot(int* __restrict__ counts, float left, float top, float step, int limit, int width,
                  int height) {
  float cx = column() * step + left, cy = row() * step + top;
  float x = 0, y = 0;
  int count = 0;
#pragma unroll 4
  for (; count < limit; ++count) {
    float xx = x * x, yy = y * y;
    if (xx + yy > 4) break;
    y = (x + x) * y + cy;
    x = xx - yy + cx;
  }
  counts[row() * width + column()] = count;
}
