#pragma once

#include "devices/launch.h"
#include "ir/analysis/image_reads.h"
#include "support/pages.h"

namespace ilium::devices {

/// One worker's copy of the part of a transposed input that a tile of pixels reads.
///
/// Each lane reads a row of its own, and rows that lie a round number of bytes apart evict one
/// another before the next pixel gets to their lines. The copy reads each line once, and pads its
/// rows. The kernel sees only another address and pitch.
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
  uint32_t pitch() const { return pitch_; }
  /// Copies what the tile at this position reads, and gives where element (0, 0) would be.
  const std::byte* moveTo(uint64_t x, uint64_t y);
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

  uint16_t slot_;
  const Binding& image_;
  ir::ImageReads reads_;
  Tile tile_;
  uint64_t pitch_;
  Pages pages_;
  Ahead ahead_;
};

}  // namespace ilium::devices
