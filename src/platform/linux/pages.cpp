#include "platform/pages.h"

#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "platform/linux/control_groups.h"
#include "support/error.h"
#include "support/numbers.h"

namespace ilium {
namespace {

/// Smaller blocks come from the heap, which needs no system call.
constexpr uint64_t kMappedBytes = uint64_t{64} << 10;

uint64_t pageBytes() { return static_cast<uint64_t>(sysconf(_SC_PAGESIZE)); }

std::byte* mapPages(uint64_t bytes) {
  const uint64_t slack = bytes >= kHugePageBytes ? kHugePageBytes : 0;
  void* block =
      mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) return nullptr;
  auto* start = static_cast<std::byte*>(block);
  if (slack == 0) return start;
  const auto address = reinterpret_cast<uintptr_t>(start);
  const uint64_t lead = roundUp(address, kHugePageBytes) - address;
  if (lead > 0) munmap(start, lead);
  munmap(start + lead + bytes, slack - lead);
  madvise(start + lead, bytes, MADV_HUGEPAGE);
  return start + lead;
}

std::byte* takeFromHeap(uint64_t bytes) {
  void* block = std::aligned_alloc(pageBytes(), bytes);
  if (block != nullptr) std::memset(block, 0, bytes);
  return static_cast<std::byte*>(block);
}

}  // namespace

uint64_t totalMemoryBytes() {
  static const uint64_t total = std::min(
      static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * pageBytes(), memoryAllowedByGroups());
  return total;
}

bool keepsPinnedPagesAtFork() {
  utsname system{};
  return uname(&system) == 0 && strverscmp(system.release, "5.12") >= 0;
}

Pages::Pages(uint64_t bytes)
    : bytes_(roundUp(std::max<uint64_t>(bytes, 1), pageBytes())),
      claim_(bytes_),
      data_(bytes_ < kMappedBytes ? takeFromHeap(bytes_) : mapPages(bytes_)) {
  if (data_ == nullptr)
    fail(ErrorKind::OutOfMemory, "out of host memory: cannot allocate {} bytes", bytes);
}

Pages::~Pages() {
  if (bytes_ < kMappedBytes) {
    std::free(data_);
  } else {
    munmap(data_, bytes_);
  }
}

}  // namespace ilium
