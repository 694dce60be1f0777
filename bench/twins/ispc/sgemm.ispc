#include "block_product.isph"

#define PARAMETERS                                                                             \
  const uniform float a[], const uniform float b[], uniform float c0[], uniform float c1[],    \
      uniform float c2[], uniform float c3[], uniform float c4[], uniform float c5[],          \
      uniform float c6[], uniform float c7[], uniform int depth, uniform int width,            \
      uniform int height

task void sgemmStrip(PARAMETERS) {
  uniform int left = taskIndex1 * 4 * programCount;
  for (uniform int y = taskIndex0 * BLOCKS_PER_TASK; y < (taskIndex0 + 1) * BLOCKS_PER_TASK; ++y) {
    DECLARE_ROW(float, 0); DECLARE_ROW(float, 1); DECLARE_ROW(float, 2); DECLARE_ROW(float, 3);
    DECLARE_ROW(float, 4); DECLARE_ROW(float, 5); DECLARE_ROW(float, 6); DECLARE_ROW(float, 7);
    const uniform float* uniform factors = a + 8 * y;
    const uniform float* uniform columns = b + left;
    for (uniform int k = 0; k < depth; ++k, factors += 8 * height, columns += 4 * width) {
      LOAD_COLUMNS(float, columns);
      ADD_TO_ROW(0, factors[0]); ADD_TO_ROW(1, factors[1]);
      ADD_TO_ROW(2, factors[2]); ADD_TO_ROW(3, factors[3]);
      ADD_TO_ROW(4, factors[4]); ADD_TO_ROW(5, factors[5]);
      ADD_TO_ROW(6, factors[6]); ADD_TO_ROW(7, factors[7]);
    }
    uniform int at = y * 4 * width + left;
    STORE_ROW(0, c0 + at); STORE_ROW(1, c1 + at); STORE_ROW(2, c2 + at); STORE_ROW(3, c3 + at);
    STORE_ROW(4, c4 + at); STORE_ROW(5, c5 + at); STORE_ROW(6, c6 + at); STORE_ROW(7, c7 + at);
  }
}

export void sgemm(PARAMETERS) {
  launch[height / BLOCKS_PER_TASK, width / programCount]
      sgemmStrip(a, b, c0, c1, c2, c3, c4, c5, c6, c7, depth, width, height);
}
