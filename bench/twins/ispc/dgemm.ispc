// Built with fusing in both modes, as dmad is fused.
#include "block_product.isph"

task void dgemmStrip(const uniform double a[], const uniform double b[], uniform double c[],
                     uniform int depth, uniform int width, uniform int height) {
  uniform int left = taskIndex1 * 4 * programCount, pitch = 4 * width;
  for (uniform int y = taskIndex0 * BLOCKS_PER_TASK; y < (taskIndex0 + 1) * BLOCKS_PER_TASK; ++y) {
    DECLARE_ROW(double, 0); DECLARE_ROW(double, 1); DECLARE_ROW(double, 2); DECLARE_ROW(double, 3);
    const uniform double* uniform factors = a + 4 * y;
    const uniform double* uniform columns = b + left;
    for (uniform int k = 0; k < depth; ++k, factors += 4 * height, columns += pitch) {
      LOAD_COLUMNS(double, columns);
      ADD_TO_ROW(0, factors[0]); ADD_TO_ROW(1, factors[1]);
      ADD_TO_ROW(2, factors[2]); ADD_TO_ROW(3, factors[3]);
    }
    uniform double* uniform block = c + 4 * y * pitch + left;
    STORE_ROW(0, block); STORE_ROW(1, block + pitch);
    STORE_ROW(2, block + 2 * pitch); STORE_ROW(3, block + 3 * pitch);
  }
}

export void dgemm(const uniform double a[], const uniform double b[], uniform double c[],
                  uniform int depth, uniform int width, uniform int height) {
  launch[height / BLOCKS_PER_TASK, width / programCount] dgemmStrip(a, b, c, depth, width, height);
}
