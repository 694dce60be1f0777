#include "common.cuh"

// Fused in both modes, as dmad is.
KERNEL dgemm(const double2* __restrict__ a, const double2* __restrict__ b, double2* __restrict__ c,
             int depth, int width, int height) {
  a += 2 * row();
  b += 2 * column();
  double sums[4][4] = {};
#pragma unroll 4
  for (int k = 0; k < depth; ++k, a += 2 * height, b += 2 * width) {
    double2 upper = a[0], lower = a[1], left = b[0], right = b[1];
    double factors[4] = {upper.x, upper.y, lower.x, lower.y};
    double values[4] = {left.x, left.y, right.x, right.y};
#pragma unroll
    for (int r = 0; r < 4; ++r) {
#pragma unroll
      for (int n = 0; n < 4; ++n) sums[r][n] = fma(factors[r], values[n], sums[r][n]);
    }
  }
  c += 8 * row() * width + 2 * column();
#pragma unroll
  for (int r = 0; r < 4; ++r, c += 2 * width) {
    c[0] = {sums[r][0], sums[r][1]};
    c[1] = {sums[r][2], sums[r][3]};
  }
}
