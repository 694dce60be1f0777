// Host memory for resources.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace ilium {

constexpr uint64_t kHugePageBytes = uint64_t{2} << 20;

/// The machine's memory, or the limit of this process's control group if that is lower.
uint64_t totalMemoryBytes();

/// What `totalMemoryBytes` leaves after all live claims.
uint64_t unclaimedMemoryBytes();

/// Whether this process keeps the pages that a device has pinned when it forks. If not, its next
/// write moves it to a copy that the device does not see.
bool keepsPinnedPagesAtFork();

/// Has several threads bring in the fresh pages of `memory`, which stays zero.
void faultIn(std::span<std::byte> memory);

/// The system would promise more memory than it has and end the process later, so all claims
/// together are held to `totalMemoryBytes`.
class MemoryClaim {
 public:
  /// Throws OutOfMemory.
  explicit MemoryClaim(uint64_t bytes);
  ~MemoryClaim();
  MemoryClaim(const MemoryClaim& other) : MemoryClaim(other.bytes_) {}
  MemoryClaim& operator=(const MemoryClaim&) = delete;

 private:
  uint64_t bytes_;
};

/// Zeroed, page-aligned memory; on huge pages, if it is large and the system has them.
class Pages {
 public:
  /// Throws OutOfMemory.
  explicit Pages(uint64_t bytes);
  ~Pages();
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;

  std::byte* data() const { return data_; }

 private:
  uint64_t bytes_;
  MemoryClaim claim_;
  std::byte* data_;
};

}  // namespace ilium
