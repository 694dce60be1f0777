#pragma once

#include "devices/compiled/input_copy.h"
#include "devices/cpu/workers.h"

namespace ilium::devices {

/// The memory that an InputCopy plans, on the host.
class CopiedInput {
 public:
  /// Throws OutOfMemory.
  CopiedInput(const Launch& launch, const InputCopy& plan, ScratchPool& scratch);

  const InputCopy& plan() const { return plan_; }
  uint64_t blocks() const { return blocks_; }
  /// Where element (0, 0) would be, for the pixel this far from the domain's origin.
  const std::byte* addressFor(uint64_t x, uint64_t y) const;

  /// For a copy that is made before the launch.
  void copyAll(ThreadPool& pool) const;

  /// For a rolling copy: takes the block of the tile that starts this far from the origin.
  void moveTo(uint64_t x, uint64_t y);
  /// Called for each row of that tile, this brings the block of the tile below into the cache.
  void fetchAhead();

 private:
  InputCopy::Corner cornerFor(uint64_t x, uint64_t y) const {
    return plan_.cornerFor({origin_[0] + x, origin_[1] + y});
  }
  const std::byte* elementAt(const InputCopy::Corner& corner) const;
  std::byte* blockAt(uint64_t number) const {
    return pages_->data() + marginBytes_ + number * plan_.blockBytes();
  }

  const InputCopy plan_;
  const Binding& image_;
  const std::array<uint32_t, 2> origin_;
  const unsigned stripAxis_;  ///< Along which the tiles of a whole copy follow each other.
  const uint64_t blocks_;
  const uint64_t marginBytes_;
  const ScratchPool::Block pages_;

  InputCopy::Corner corner_;  ///< Of a rolling copy's block.
  const std::byte* aheadRow_ = nullptr;
  uint64_t aheadByte_ = 0, aheadRows_ = 0, aheadLinesPerStep_ = 0;
};

}  // namespace ilium::devices
