#include "devices/cpu/copied_input.h"

#include <algorithm>
#include <cstring>

#include "devices/cpu/cache_lines.h"

namespace ilium::devices {
namespace {

// A call to memcpy costs more than the short row of a panel.
void copyRows(std::byte* to, uint64_t toPitch, const std::byte* from, uint64_t fromPitch,
              uint64_t bytes, uint64_t rows) {
  constexpr uint64_t kStep = 32;
  const bool isShort = bytes % kStep == 0 && bytes <= 8 * kStep;
  for (; rows > 0; --rows, to += toPitch, from += fromPitch) {
    if (!isShort) std::memcpy(to, from, bytes);
    for (uint64_t done = 0; isShort && done < bytes; done += kStep)
      std::memcpy(to + done, from + done, kStep);
  }
}

/// Transposes words. Pitches are in bytes.
void transposeWords(const std::byte* from, uint64_t fromPitch, std::byte* to, uint64_t toPitch,
                    uint64_t rows, uint64_t columns) {
  using Four = uint32_t __attribute__((vector_size(16)));
  for (uint64_t row = 0; row + 4 <= rows; row += 4) {
    for (uint64_t column = 0; column + 4 <= columns; column += 4) {
      const auto in = [&](uint64_t n) {
        Four words;
        std::memcpy(&words, from + (row + n) * fromPitch + column * 4, sizeof words);
        return words;
      };
      const auto out = [&](uint64_t n, Four words) {
        std::memcpy(to + (column + n) * toPitch + row * 4, &words, sizeof words);
      };
      const Four evenLow = __builtin_shufflevector(in(0), in(2), 0, 4, 1, 5);
      const Four evenHigh = __builtin_shufflevector(in(0), in(2), 2, 6, 3, 7);
      const Four oddLow = __builtin_shufflevector(in(1), in(3), 0, 4, 1, 5);
      const Four oddHigh = __builtin_shufflevector(in(1), in(3), 2, 6, 3, 7);
      out(0, __builtin_shufflevector(evenLow, oddLow, 0, 4, 1, 5));
      out(1, __builtin_shufflevector(evenLow, oddLow, 2, 6, 3, 7));
      out(2, __builtin_shufflevector(evenHigh, oddHigh, 0, 4, 1, 5));
      out(3, __builtin_shufflevector(evenHigh, oddHigh, 2, 6, 3, 7));
    }
  }
  for (uint64_t row = 0; row < rows; ++row) {
    for (uint64_t column = row < rows / 4 * 4 ? columns / 4 * 4 : 0; column < columns; ++column)
      std::memcpy(to + column * toPitch + row * 4, from + row * fromPitch + column * 4, 4);
  }
}

/// An idle lane may read any column, and one that is out of range reads element (0, 0). A margin on
/// each side keeps both within the copy's pages. Nothing writes it, so it takes no memory.
uint64_t marginFor(const InputCopy& plan) {
  const uint64_t rowsAbove =
      plan.isRolling ? uint64_t{plan.imageHeight} * plan.pitchForKernel() : 0;
  return roundUp(rowsAbove + plan.imageWidth, kLineBytes) * plan.reads.elementBytes;
}

}  // namespace

CopiedInput::CopiedInput(const Launch& launch, const InputCopy& plan, ScratchPool& scratch)
    : plan_(plan),
      image_(launch.bindings[plan.slot]),
      origin_(launch.origin),
      stripAxis_(plan.reads.columns.axis),
      blocks_(plan.isRolling ? 1 : divideUp(launch.size[stripAxis_], plan.tile[stripAxis_])),
      marginBytes_(marginFor(plan)),
      pages_(scratch.take(blocks_ * plan.blockBytes() + 2 * marginBytes_)) {}

const std::byte* CopiedInput::elementAt(const InputCopy::Corner& corner) const {
  return image_.address + (corner.row * image_.pitch + corner.column) * plan_.reads.elementBytes;
}

const std::byte* CopiedInput::addressFor(uint64_t x, uint64_t y) const {
  if (plan_.isRolling) return blockAt(0) + plan_.originOffset(corner_, origin_[1] + y);
  const uint64_t block = (stripAxis_ == 0 ? x : y) / plan_.tile[stripAxis_];
  const uint64_t start = block * plan_.tile[stripAxis_];
  return blockAt(block) + plan_.originOffset(cornerFor(start, start), 0);
}

void CopiedInput::copyAll(ThreadPool& pool) const {
  constexpr uint64_t kRowsPerTask = 16;
  const uint64_t bytes = plan_.reads.elementBytes;
  std::vector<const std::byte*> corners(blocks_);
  for (uint64_t block = 0; block < blocks_; ++block) {
    const uint64_t start = block * plan_.tile[stripAxis_];
    corners[block] = elementAt(cornerFor(start, start));
  }
  std::atomic<uint64_t> next = 0;
  pool.share(plan_.rows / kRowsPerTask, [&] {
    for (uint64_t top = next.fetch_add(kRowsPerTask); top < plan_.rows;
         top = next.fetch_add(kRowsPerTask)) {
      for (uint64_t block = 0; block < blocks_; ++block) {
        copyRows(blockAt(block) + top * plan_.pitch * bytes, plan_.pitch * bytes,
                 corners[block] + top * image_.pitch * bytes, image_.pitch * bytes,
                 plan_.columns * bytes, std::min(kRowsPerTask, plan_.rows - top));
      }
    }
  });
}

void CopiedInput::moveTo(uint64_t x, uint64_t y) {
  const uint64_t bytes = plan_.reads.elementBytes;
  corner_ = cornerFor(x, y);
  if (plan_.isTransposed) {
    transposeWords(elementAt(corner_), image_.pitch * bytes, blockAt(0), plan_.pitch * bytes,
                   plan_.rows, plan_.columns);
  } else {
    copyRows(blockAt(0), plan_.pitch * bytes, elementAt(corner_), image_.pitch * bytes,
             plan_.columns * bytes, plan_.rows);
  }
  aheadRow_ = elementAt(cornerFor(x, y + plan_.tile[1]));
  aheadByte_ = 0;
  aheadRows_ = plan_.rows;
  aheadLinesPerStep_ =
      divideUp(divideUp(plan_.columns * bytes, kLineBytes) * plan_.rows, plan_.tile[1]);
}

void CopiedInput::fetchAhead() {
  constexpr int kIntoSecondLevel = 2;
  const uint64_t rowBytes = plan_.columns * plan_.reads.elementBytes;
  for (uint64_t line = 0; line < aheadLinesPerStep_ && aheadRows_ != 0; ++line) {
    __builtin_prefetch(aheadRow_ + aheadByte_, 0, kIntoSecondLevel);
    aheadByte_ += kLineBytes;
    if (aheadByte_ < rowBytes) continue;
    aheadByte_ = 0;
    aheadRow_ += uint64_t{image_.pitch} * plan_.reads.elementBytes;
    --aheadRows_;
  }
}

}  // namespace ilium::devices
