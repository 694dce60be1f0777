#include "devices/cpu/image_window.h"

#include <algorithm>
#include <cstring>

#include "devices/cpu/cache_lines.h"

namespace ilium::devices {
namespace {

constexpr uint64_t kRunBytes = 256;  ///< Of each row, in a window.

/// The first and the last column or row that `pixels` from `position` on read, once clamped.
std::pair<int64_t, int64_t> rangeOf(const ir::Reach& reach, uint64_t position, uint64_t pixels,
                                    uint32_t limit) {
  const int64_t first = reach.scale * static_cast<int64_t>(position) + reach.leastOffset;
  const int64_t last = first + static_cast<int64_t>(reach.extentFor(pixels)) - 1;
  return {std::clamp<int64_t>(first, 0, limit - 1), std::clamp<int64_t>(last, 0, limit - 1)};
}

}  // namespace

bool ImageWindow::pays(const Launch& launch, uint16_t slot, const ir::ImageReads& reads) {
  constexpr uint64_t kMinPixels = 1 << 20;  // For a worker's share to repay its pages.
  constexpr uint64_t kMinRowBytes = 2048;
  const auto isCompact = [](const ir::Reach& reach) { return reach.extentFor(2) <= 12; };
  const uint64_t rowBytes = uint64_t{launch.bindings[slot].pitch} * reads.elementBytes;
  return reads.isTransposed() && isCompact(reads.columns) && isCompact(reads.rows) &&
         rowBytes % kRoundBytes == 0 && rowBytes >= kMinRowBytes &&
         uint64_t{launch.size[0]} * launch.size[1] >= kMinPixels;
}

ImageWindow::Tile ImageWindow::tileFor(const ir::ImageReads& reads, unsigned lanes) {
  constexpr uint64_t kRows = 128;
  return {roundUp(divideUp(kRows, reads.rows.scale), lanes),
          divideUp(kRunBytes / reads.elementBytes, reads.columns.scale)};
}

ImageWindow::ImageWindow(const Launch& launch, uint16_t slot, const ir::ImageReads& reads,
                         Tile tile)
    : slot_(slot),
      image_(launch.bindings[slot]),
      reads_(reads),
      tile_(tile),
      pitch_(paddedPitch(std::min<uint64_t>(reads.columns.extentFor(tile.height), image_.width),
                         reads.elementBytes)),
      pages_(marginBytes() + reads.rows.extentFor(tile.width) * pitch_ * reads.elementBytes) {}

uint64_t ImageWindow::marginBytes() const {
  return roundUp((image_.height * pitch_ + image_.width) * reads_.elementBytes, kLineBytes);
}

const std::byte* ImageWindow::moveTo(uint64_t x, uint64_t y) {
  const auto [top, bottom] = rangeOf(reads_.rows, x, tile_.width, image_.height);
  const auto [left, right] = rangeOf(reads_.columns, y, tile_.height, image_.width);
  const uint64_t bytes = reads_.elementBytes;
  std::byte* window = pages_.data() + marginBytes();
  for (int64_t row = top; row <= bottom; ++row) {
    std::memcpy(window + (row - top) * pitch_ * bytes,
                image_.address + (row * image_.pitch + left) * bytes, (right - left + 1) * bytes);
  }
  const auto [nextLeft, nextRight] =
      rangeOf(reads_.columns, y + tile_.height, tile_.height, image_.width);
  ahead_ = {.row = image_.address + (top * image_.pitch + nextLeft) * bytes,
            .rowBytes = (nextRight - nextLeft + 1) * bytes,
            .rowsLeft = static_cast<uint64_t>(bottom - top + 1)};
  ahead_.linesPerStep =
      divideUp(divideUp(ahead_.rowBytes, kLineBytes) * ahead_.rowsLeft, tile_.height);
  return window - (top * pitch_ + left) * bytes;
}

void ImageWindow::fetchAhead() {
  constexpr int kIntoSecondLevel = 2;
  for (uint64_t line = 0; line < ahead_.linesPerStep && ahead_.rowsLeft != 0; ++line) {
    __builtin_prefetch(ahead_.row + ahead_.byte, 0, kIntoSecondLevel);
    ahead_.byte += kLineBytes;
    if (ahead_.byte < ahead_.rowBytes) continue;
    ahead_.byte = 0;
    ahead_.row += uint64_t{image_.pitch} * reads_.elementBytes;
    --ahead_.rowsLeft;
  }
}

}  // namespace ilium::devices
