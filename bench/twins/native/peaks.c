// The most that the CPU can do. Each probe returns the number of operations or bytes.
#include <stddef.h>

#include "vector.h"

enum { kChains = 14, kTasks = 256, kSteps = 1 << 16 };

// The compiler must produce the variable's value, and may assume nothing about it afterwards.
#define HIDE(variable) __asm__ volatile("" : "+m"(variable))

// clang-format off
// `step` is two operations on `chain`.
#define ARITHMETIC_PROBE(name, Vector, step)                                               \
  double name(void) {                                                                      \
    _Pragma("omp parallel for schedule(dynamic)")                                          \
    for (int task = 0; task < kTasks; ++task) {                                            \
      Vector chains[kChains + 1] = {{0}};                                                  \
      HIDE(chains);                                                                        \
      const Vector operand = chains[kChains];                                              \
      for (int i = 0; i < kSteps; ++i) {                                                   \
        _Pragma("GCC unroll 14")                                                           \
        for (int n = 0; n < kChains; ++n) {                                                \
          const Vector chain = chains[n];                                                  \
          chains[n] = (step);                                                              \
        }                                                                                  \
      }                                                                                    \
      HIDE(chains);                                                                        \
    }                                                                                      \
    const size_t lanes = sizeof(Vector) / sizeof((Vector){0}[0]);                          \
    return 2.0 * kChains * kSteps * kTasks * (double)lanes;                                \
  }
// clang-format on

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
    Words kept = any;
    HIDE(kept);
  }
  return (double)bytes;
}
