#include "common.cuh"

#define WORD unsigned
#define ROTR(x, n) (((x) >> (n)) | ((x) << (32 - (n))))
#include "../sha256_rounds.h"

KERNEL sha256(const uint4* __restrict__ messages, uint4* __restrict__ digests, int length,
              int width, int height) {
  int i = 2 * column();
  uint4 first = messages[i], second = messages[i + 1];
  unsigned m[8] = {first.x, first.y, first.z, first.w, second.x, second.y, second.z, second.w};
#pragma unroll 1
  for (int link = 0; link < length; ++link) SHA256_REHASH(m)
  digests[i] = {m[0], m[1], m[2], m[3]};
  digests[i + 1] = {m[4], m[5], m[6], m[7]};
}
