#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "ir/analysis/workload.h"

namespace ilium::codegen {

/// A pixel kernel runs in blocks of up to this many threads, in any shape, that cover its domain.
constexpr unsigned kPixelBlockThreads = 256;

/// The width and height of the blocks, of at most `threads`, in which a GPU runs a domain.
inline std::array<uint32_t, 2> pixelBlock(const ir::Workload& workload, uint32_t width,
                                          uint32_t height, uint32_t threads = kPixelBlockThreads) {
  constexpr uint32_t kTileHeight = 8;
  const uint32_t rows =
      workload.sharesReads ? std::min({std::bit_floor(height), kTileHeight, threads}) : 1;
  const uint32_t blockWidth = std::min(std::bit_ceil(width), threads / rows);
  return {blockWidth, std::min(threads / blockWidth, height)};
}

}  // namespace ilium::codegen
