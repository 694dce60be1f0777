#include "common.cuh"

KERNEL transpose(const float* __restrict__ matrix, float* __restrict__ transposed, int width,
                 int height) {
  transposed[row() * width + column()] = matrix[column() * height + row()];
}
