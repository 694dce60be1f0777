// Host memory for resources.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ilium {

/// The machine's memory, or the limit of this process's control group if that is lower.
uint64_t totalMemoryBytes();

/// What `totalMemoryBytes` leaves after all live Pages.
uint64_t unclaimedMemoryBytes();

/// Zeroed, page-aligned memory; on huge pages, if it is large and the system has them.
class Pages {
 public:
  /// Throws OutOfMemory. The system would promise more than it has and end the process later, so
  /// all Pages together are held to `totalMemoryBytes`.
  explicit Pages(uint64_t bytes);
  ~Pages();
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;

  std::byte* data() const { return data_; }

 private:
  uint64_t bytes_;
  std::byte* data_ = nullptr;
};

}  // namespace ilium
