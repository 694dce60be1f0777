#include "support/float_mode.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace ilium {
namespace {

#if defined(__x86_64__)
constexpr uint64_t kDefaultMode = 0x1F80;  // MXCSR with every exception masked
constexpr uint64_t kFlushBits = 0x8040;    // FTZ and DAZ

uint64_t readMode() { return _mm_getcsr(); }
void writeMode(uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
constexpr uint64_t kDefaultMode = 0;
constexpr uint64_t kFlushBits = 1U << 24;  // FPCR.FZ

uint64_t readMode() {
  uint64_t mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
void writeMode(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#else
#error "Ilium needs an x86-64 or AArch64 processor"
#endif

}  // namespace

ScopedFloatMode::ScopedFloatMode(Denormals denormals) : saved_(readMode()) {
  writeMode(denormals == Denormals::Flush ? kDefaultMode | kFlushBits : kDefaultMode);
}

ScopedFloatMode::~ScopedFloatMode() { writeMode(saved_); }

}  // namespace ilium
