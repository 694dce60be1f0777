#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace ilium::devices {

/// A block that the host, a device or both can reach. Subclasses own the storage; this class alone
/// describes memory that belongs to someone else.
class Memory {
 public:
  Memory(std::byte* host, uint64_t bytes) : host_(host), bytes_(bytes) {}
  virtual ~Memory() = default;
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  /// Null if the host cannot reach it.
  std::byte* host() const { return host_; }
  uint64_t bytes() const { return bytes_; }

 private:
  std::byte* host_;
  uint64_t bytes_;
};

/// Moves `rows` runs of `rowBytes` each. The two sides do not overlap, and are not empty.
struct Transfer {
  struct Side {
    std::shared_ptr<Memory> memory;
    uint64_t offset = 0;
    uint64_t pitchBytes = 0;
  };

  Side from, to;
  uint64_t rowBytes = 0;
  uint64_t rows = 1;

  uint64_t bytes() const { return rowBytes * rows; }

  /// The same, as one row if its rows lie end to end.
  Transfer simplified() &&;

  /// The same, in pieces of at most `limit` bytes.
  std::vector<Transfer> split(uint64_t limit) const;
};

/// Zeroed, page-aligned host memory. Throws OutOfMemory.
std::shared_ptr<Memory> allocateHostMemory(uint64_t bytes);

/// Carries out a transfer between two blocks that the host can reach.
void copyOnHost(const Transfer& transfer);

}  // namespace ilium::devices
