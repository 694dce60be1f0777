#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

namespace ilium::devices {

/// Keeps released blocks for reuse, because a driver is slow to allocate and waits for the device
/// to go idle before it frees. A block is whatever number the driver knows it by.
class BlockPool {
 public:
  struct Source {
    /// Gives nothing if memory is exhausted.
    std::function<std::optional<uint64_t>(uint64_t bytes)> acquire;
    std::function<void(uint64_t block, uint64_t bytes)> release;
  };

  /// At most `spareLimit` bytes are kept. If `carve`, blocks are addresses, and small ones are cut
  /// from larger ones that are never released.
  BlockPool(Source source, uint64_t spareLimit, bool carve);

  /// A block of at least `bytes`. Gives nothing if there is none even after releasing the spares.
  std::optional<uint64_t> take(uint64_t bytes);

  /// `bytes` is as it was taken.
  void giveBack(uint64_t block, uint64_t bytes) noexcept;

  uint64_t spareBytes() const;
  void releaseSpares();

 private:
  bool isCarved(uint64_t size) const;
  std::optional<uint64_t> acquire(uint64_t size);

  Source source_;
  uint64_t spareLimit_;
  bool carve_;
  mutable std::mutex mutex_;
  std::map<uint64_t, std::vector<uint64_t>> spares_;  ///< By size.
  uint64_t spareBytes_ = 0;                           ///< Without the carved ones.
};

}  // namespace ilium::devices
