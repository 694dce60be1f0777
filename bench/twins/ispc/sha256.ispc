#define WORD unsigned int32
#define ROTR(x, n) (((x) >> (n)) | ((x) << (32 - (n))))
#include "../sha256_rounds.h"

#define CHAINS_PER_TASK 256

task void hashChains(const uniform WORD messages[], uniform WORD digests[], uniform int length) {
  uniform int first = taskIndex * CHAINS_PER_TASK;
  for (uniform int gang = first; gang < first + CHAINS_PER_TASK; gang += programCount) {
    int at = 8 * (gang + programIndex);
    WORD m[8];
    for (uniform int n = 0; n < 8; ++n) m[n] = messages[at + n];
    for (uniform int link = 0; link < length; ++link) SHA256_REHASH(m)
    for (uniform int n = 0; n < 8; ++n) digests[at + n] = m[n];
  }
}

export void sha256(const uniform WORD messages[], uniform WORD digests[], uniform int length,
                   uniform int width, uniform int height) {
  launch[width / CHAINS_PER_TASK] hashChains(messages, digests, length);
}
