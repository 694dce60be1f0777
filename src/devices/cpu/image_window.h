#pragma once

#include "devices/launch.h"
#include "ir/analysis/image_reads.h"
#include "support/pages.h"

namespace ilium::devices {

/// One worker's copy of the part of a transposed input that a tile of pixels reads.
///
/// Each lane reads a row of its own, and rows that lie a round number of bytes apart evict one
/// another before the next pixel gets to their lines. The copy reads each line once, and pads its
/// rows. Where a pixel reads a single column of words, the copy is turned too, so that a pitch of 1
/// puts the lanes' words side by side. The kernel sees only another address and pitch.
class ImageWindow {
 public:
  struct Tile {
    uint64_t width, height;
  };

  static bool pays(const Launch& launch, uint16_t slot, const ir::ImageReads& reads);
  /// The one whose window suits the caches best.
  static Tile tileFor(const ir::ImageReads& reads, unsigned lanes);

  /// Throws OutOfMemory.
  ImageWindow(const Launch& launch, uint16_t slot, const ir::ImageReads& reads, Tile tile);

  uint16_t slot() const { return slot_; }
  uint32_t pitch() const { return isTurned_ ? 1 : pitch_; }
  /// Copies what the tile at this position reads.
  void moveTo(uint64_t x, uint64_t y);
  /// Where element (0, 0) would be, for this row of the tile's pixels.
  const std::byte* addressFor(uint64_t y) const;
  /// Called for each row of pixels in a tile, this brings what the tile below reads into the cache.
  void fetchAhead();

 private:
  /// What is still to be fetched.
  struct Ahead {
    const std::byte* row = nullptr;
    uint64_t byte = 0;
    uint64_t rowBytes = 0;
    uint64_t rowsLeft = 0;
    uint64_t linesPerStep = 0;
  };

  /// A lane that is out of range reads element (0, 0). Pages that nothing writes keep that safe.
  uint64_t marginBytes() const;
  /// The most that a tile reads.
  uint64_t rows() const { return reads_.rows.extentFor(tile_.width); }
  uint64_t columns() const { return reads_.columns.extentFor(tile_.height); }

  uint16_t slot_;
  const Binding& image_;
  ir::ImageReads reads_;
  Tile tile_;
  bool isTurned_;
  uint64_t pitch_;
  Pages pages_;
  int64_t top_ = 0, left_ = 0;  ///< Of what has been copied.
  Ahead ahead_;
};

}  // namespace ilium::devices
