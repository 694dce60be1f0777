#include "platform/pages.h"

#include <algorithm>
#include <atomic>
#include <vector>

#include "platform/processors.h"
#include "platform/thread.h"
#include "support/error.h"
#include "support/numbers.h"

namespace ilium {
namespace {

std::atomic<uint64_t> claimedBytes = 0;

}  // namespace

uint64_t unclaimedMemoryBytes() {
  return totalMemoryBytes() - std::min(totalMemoryBytes(), claimedBytes.load());
}

void faultIn(std::span<std::byte> memory) {
  constexpr uint64_t kMaxThreads = 8, kLeastPageBytes = 4096;
  const uint64_t threads = std::min<uint64_t>(usableCores(), kMaxThreads);
  const uint64_t share = roundUp(divideUp(memory.size(), threads), kHugePageBytes);
  std::vector<Thread> touchers;
  for (uint64_t start = 0; start < memory.size(); start += share) {
    touchers.emplace_back("ilium-pages", [=] {
      const uint64_t end = std::min<uint64_t>(start + share, memory.size());
      for (uint64_t at = start; at < end; at += kLeastPageBytes) memory[at] = std::byte{0};
    });
  }
}

MemoryClaim::MemoryClaim(uint64_t bytes) : bytes_(bytes) {
  if (claimedBytes.fetch_add(bytes) + bytes <= totalMemoryBytes()) return;
  const uint64_t held = claimedBytes.fetch_sub(bytes) - bytes;
  fail(ErrorKind::OutOfMemory,
       "out of host memory: cannot allocate {} bytes; resources hold {} MB of {} MB", bytes,
       held >> 20, totalMemoryBytes() >> 20);
}

MemoryClaim::~MemoryClaim() { claimedBytes -= bytes_; }

}  // namespace ilium
