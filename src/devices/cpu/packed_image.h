#pragma once

#include <memory>

#include "devices/cpu/workers.h"
#include "devices/launch.h"
#include "ir/analysis/image_reads.h"
#include "support/numbers.h"

namespace ilium::devices {

/// A copy of an input, for one launch that sweeps it many times, laid out as caches like it.
///
/// Going down a column takes a page for each row, and rows that lie a round number of bytes apart,
/// as CAL programs expect them to, compete for a few sets of each cache. So where each pixel keeps
/// to a few columns, the copy is cut into narrow panels, as a BLAS cuts a matrix. Otherwise its
/// rows are padded. The kernel sees only another address and pitch.
class PackedImage {
 public:
  /// Null if it would not pay, or there is no memory for it. A panel serves at least `lanes` pixels
  /// in x.
  static std::unique_ptr<PackedImage> make(const Launch& launch, uint16_t slot,
                                           const ir::ImageReads& reads, uint64_t threads,
                                           uint64_t lanes, Workers& workers);

  /// How a copy is cut. A single panel has a `span` that covers the domain.
  struct Layout {
    uint64_t span;  ///< The positions that a panel serves.
    uint64_t panels;
    uint64_t columns;
    uint64_t pitch;
  };

  PackedImage(const Launch& launch, uint16_t slot, const ir::ImageReads& reads,
              const Layout& layout, ScratchPool& scratch);

  uint16_t slot() const { return slot_; }
  uint32_t pitch() const { return layout_.pitch; }
  /// Where element (0, 0) would be, for the pixel this far from the domain's origin.
  std::byte* addressFor(uint64_t x, uint64_t y) const;

 private:
  uint64_t firstColumn(uint64_t panel) const;
  uint64_t panelBytes() const { return layout_.pitch * image_.height * reads_.elementBytes; }
  /// Idle lanes may read any column. A margin at each end keeps that within the copy.
  uint64_t marginBytes() const { return roundUp(image_.width, 64) * reads_.elementBytes; }
  std::byte* panelAt(uint64_t panel) const {
    return pages_->data() + marginBytes() + panel * panelBytes();
  }
  void fill(ThreadPool& pool) const;

  uint16_t slot_;
  const Binding& image_;
  ir::ImageReads reads_;
  Layout layout_;
  int64_t origin_;
  ScratchPool::Block pages_;
};

using PackedImages = std::vector<std::unique_ptr<PackedImage>>;

}  // namespace ilium::devices
