#include "common.cuh"

KERNEL gather(const unsigned* __restrict__ index, const unsigned* __restrict__ table,
              unsigned* __restrict__ result, int width, int height) {
  result[column()] = table[index[column()]];
}
