// Orders the commands of different streams that touch the same memory.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "devices/device.h"

namespace ilium::runtime {

/// A place in a stream.
struct Marker {
  std::weak_ptr<devices::Stream> stream;  ///< A stream that is gone has ended its commands.
  devices::Ticket ticket = 0;

  bool wait(devices::Timeout timeout = devices::kForever) const;
};

/// The queued commands that use one block of memory. Safe from any thread.
class Hazards {
 public:
  /// Adds to `markers` what a new use must wait for: the last write and, for a write, all reads.
  void collect(bool write, std::vector<Marker>& markers) const;
  void record(bool write, const Marker& marker);
  /// Waits for them all. Destructors call this, so it needs no memory.
  void finish() const;

 private:
  mutable std::mutex mutex_;
  Marker write_;
  std::vector<Marker> reads_;  ///< The latest in each stream.
};

/// A block of memory and the commands that use it.
struct Block {
  std::shared_ptr<devices::Memory> memory;
  /// Its own, then those of any other resources over the same foreign memory.
  std::vector<std::shared_ptr<Hazards>> hazards = {std::make_shared<Hazards>()};

  void collect(bool write, std::vector<Marker>& markers) const;
};

struct Use {
  const Block* block = nullptr;
  bool write = false;
};

/// Makes `stream` wait for whatever in other streams conflicts with `uses`.
void orderAfterConflicts(const std::shared_ptr<devices::Stream>& stream, std::span<const Use> uses);

void recordUses(std::span<const Use> uses, const Marker& marker);

/// Ties a block over foreign memory to the live blocks that overlap it.
void linkOverlapping(Block& block, const void* address);

}  // namespace ilium::runtime
