// The multiply kernel as one would write it in C: plainly, and for speed.
#include <stddef.h>

#include "vector.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

void multiply_openmp(const float* restrict a, const float* restrict b, float* restrict product,
                     int width, int height) {
  size_t count = (size_t)4 * width * height;
#pragma omp parallel for
  for (size_t i = 0; i < count; ++i) product[i] = a[i] * b[i];
}

static inline void storePastCache(Floats* to, Floats value) {
#if defined(__AVX512F__)
  _mm512_stream_ps((float*)to, value);
#elif defined(__AVX__)
  _mm256_stream_ps((float*)to, value);
#elif defined(__x86_64__)
  _mm_stream_ps((float*)to, value);
#else
  *to = value;  // Arm cores notice a stream of stores by themselves.
#endif
}

void multiply_streaming(const Floats* a, const Floats* b, Floats* product, int width, int height) {
  size_t count = (size_t)16 * width * height / sizeof(Floats);
#pragma omp parallel
  {
#pragma omp for nowait
    for (size_t i = 0; i < count; ++i) storePastCache(product + i, a[i] * b[i]);
    __sync_synchronize();
  }
}
