#include "platform/fork.h"

#include <pthread.h>

#include <atomic>

namespace ilium {

uint32_t forkGeneration() {
  static std::atomic<uint32_t> generation = 0;
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { ++generation; });
  return generation.load(std::memory_order_relaxed);
}

}  // namespace ilium
