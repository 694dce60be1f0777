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
  // Far reads want a warp to be a tile too. Small blocks suit a loop, which needs many registers.
  if (workload.sharesReads && (workload.hasLoop || !workload.readsOtherRows))
    threads = std::min(threads, 128U);
  uint32_t rows = workload.sharesReads ? 4 : 1;
  if (workload.readsOtherRows) rows = std::max(threads / 8, 1U);
  // Eight threads share a cycle of the cache, if their reads lie in different banks.
  if (workload.spreadsReads) rows = std::max(threads / 4, 1U);
  rows = std::min({std::bit_floor(height), rows, threads});
  const uint32_t blockWidth = std::min(std::bit_ceil(width), threads / rows);
  return {blockWidth, std::min(threads / blockWidth, height)};
}

}  // namespace ilium::codegen
