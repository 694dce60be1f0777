// The most that the CPU can do. Each probe returns the number of operations or bytes.
#include <stddef.h>

#include "vector.h"

enum { kChains = 14, kTasks = 256, kSteps = 1 << 16 };

// `step` is two operations on `chain`. The operand is volatile so that nothing is folded.
#define ARITHMETIC_PROBE(name, Vector, step)                                                  \
  double name(void) {                                                                         \
    _Pragma("omp parallel for schedule(dynamic)") for (int task = 0; task < kTasks; ++task) { \
      volatile Vector opaque = {0};                                                           \
      Vector operand = opaque, chains[kChains];                                               \
      for (int n = 0; n < kChains; ++n) chains[n] = opaque;                                   \
      for (int i = 0; i < kSteps; ++i) {                                                      \
        _Pragma("GCC unroll 14") for (int n = 0; n < kChains; ++n) {                          \
          Vector chain = chains[n];                                                           \
          chains[n] = (step);                                                                 \
        }                                                                                     \
      }                                                                                       \
      for (int n = 0; n < kChains; ++n) opaque = chains[n];                                   \
    }                                                                                         \
    size_t lanes = sizeof(Vector) / sizeof((Vector){0}[0]);                                   \
    return 2.0 * kChains * kSteps * kTasks * (double)lanes;                                   \
  }

ARITHMETIC_PROBE(peak_float, Floats, (chain * operand) + operand)
ARITHMETIC_PROBE(peak_double, Doubles, (chain * operand) + operand)
ARITHMETIC_PROBE(peak_integer, Words, (chain ^ operand) + operand)

// Reads four streams on each thread, which keeps more requests in flight than one does.
double peak_bytes(const Words* words, size_t bytes) {
  size_t quarter = bytes / sizeof(Words) / 4;
#pragma omp parallel
  {
    Words any = {0};
#pragma omp for nowait
    for (size_t i = 0; i < quarter; ++i) {
      any |= words[i] | words[i + quarter] | words[i + 2 * quarter] | words[i + 3 * quarter];
    }
    volatile Words kept = any;
    (void)kept;
  }
  return (double)bytes;
}
