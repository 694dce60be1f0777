#pragma once

#include <cstdint>
#include <string>

namespace ilium {

/// How many threads can run at once, given the affinity mask and the cgroup's quota. If the
/// caller is pinned to one core, the mask is the one that the library was loaded with.
/// A rank of a parallel job has no more than its share.
unsigned usableCores();

/// Frees this thread from the pinning that it inherited from its creator.
void allowAllUsableCores();

uint64_t lastLevelCacheBytes();
/// The largest that a core has to itself.
uint64_t coreCacheBytes();

struct ProcessorModel {
  std::string name = "unknown processor";
  unsigned clockMHz = 1000;
  unsigned physicalCores = 1;  ///< Of the whole machine. Hardware threads of one core count once.
};

ProcessorModel processorModel();

/// Tells the core that this thread is spinning.
inline void relaxCore() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  asm volatile("yield");
#endif
}

/// Orders this thread's cache-bypassing stores before its later ones.
inline void finishStreamingStores() {
#if defined(__x86_64__)
  __builtin_ia32_sfence();
#endif
}

}  // namespace ilium
