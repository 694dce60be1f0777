#define WORD uint
#define ROTR(x, n) (((x) >> (n)) | ((x) << (32 - (n))))
#include "../sha256_rounds.h"

kernel void sha256(global const uint8* restrict messages, global uint8* restrict digests,
                   int length, int width, int height) {
  size_t i = get_global_id(0);
  uint8 v = messages[i];
  uint m[8] = {v.s0, v.s1, v.s2, v.s3, v.s4, v.s5, v.s6, v.s7};
  for (int link = 0; link < length; ++link) SHA256_REHASH(m)
  digests[i] = (uint8)(m[0], m[1], m[2], m[3], m[4], m[5], m[6], m[7]);
}
