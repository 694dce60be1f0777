#include "devices/cpu/image_window.h"

#include <algorithm>
#include <cstring>

#include "devices/cpu/cache_lines.h"

namespace ilium::devices {
namespace {

/// The first and the last column or row that `pixels` from `position` on read, once clamped.
std::pair<int64_t, int64_t> rangeOf(const ir::Reach& reach, uint64_t position, uint64_t pixels,
                                    uint32_t limit) {
  const int64_t first = reach.scale * static_cast<int64_t>(position) + reach.leastOffset;
  const int64_t last = first + static_cast<int64_t>(reach.extentFor(pixels)) - 1;
  return {std::clamp<int64_t>(first, 0, limit - 1), std::clamp<int64_t>(last, 0, limit - 1)};
}

bool canTurn(const ir::ImageReads& reads) {
  return reads.elementBytes == 4 && reads.rows.scale == 1 && reads.columns.extentFor(1) == 1;
}

/// Transposes words. Pitches are in bytes.
void turn(const std::byte* from, uint64_t fromPitch, std::byte* to, uint64_t toPitch, uint64_t rows,
          uint64_t columns) {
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
  // Of each row. A turned copy is read in order, so it need not fit the first cache.
  const uint64_t runBytes = canTurn(reads) ? 1024 : 256;
  return {roundUp(divideUp(kRows, reads.rows.scale), lanes),
          divideUp(runBytes / reads.elementBytes, reads.columns.scale)};
}

ImageWindow::ImageWindow(const Launch& launch, uint16_t slot, const ir::ImageReads& reads,
                         Tile tile)
    : slot_(slot),
      image_(launch.bindings[slot]),
      reads_(reads),
      tile_(tile),
      isTurned_(canTurn(reads)),
      pitch_(paddedPitch(isTurned_ ? rows() : std::min<uint64_t>(columns(), image_.width),
                         reads.elementBytes)),
      pages_(marginBytes() + (isTurned_ ? columns() : rows()) * pitch_ * reads.elementBytes) {}

uint64_t ImageWindow::marginBytes() const {
  return roundUp((uint64_t{image_.height} * pitch() + image_.width) * reads_.elementBytes,
                 kLineBytes);
}

void ImageWindow::moveTo(uint64_t x, uint64_t y) {
  const auto [top, bottom] = rangeOf(reads_.rows, x, tile_.width, image_.height);
  const auto [left, right] = rangeOf(reads_.columns, y, tile_.height, image_.width);
  const uint64_t bytes = reads_.elementBytes;
  std::byte* window = pages_.data() + marginBytes();
  const std::byte* corner = image_.address + (top * image_.pitch + left) * bytes;
  if (isTurned_) {
    turn(corner, image_.pitch * bytes, window, pitch_ * bytes, bottom - top + 1, right - left + 1);
  } else {
    for (int64_t row = 0; row <= bottom - top; ++row) {
      std::memcpy(window + row * pitch_ * bytes, corner + row * image_.pitch * bytes,
                  (right - left + 1) * bytes);
    }
  }
  top_ = top;
  left_ = left;
  const auto [nextLeft, nextRight] =
      rangeOf(reads_.columns, y + tile_.height, tile_.height, image_.width);
  ahead_ = {.row = image_.address + (top * image_.pitch + nextLeft) * bytes,
            .rowBytes = (nextRight - nextLeft + 1) * bytes,
            .rowsLeft = static_cast<uint64_t>(bottom - top + 1)};
  ahead_.linesPerStep =
      divideUp(divideUp(ahead_.rowBytes, kLineBytes) * ahead_.rowsLeft, tile_.height);
}

const std::byte* ImageWindow::addressFor(uint64_t y) const {
  const std::byte* window = pages_.data() + marginBytes();
  const uint64_t bytes = reads_.elementBytes;
  if (!isTurned_) return window - (top_ * pitch_ + left_) * bytes;
  const int64_t column = rangeOf(reads_.columns, y, 1, image_.width).first;
  return window + (column - left_) * pitch_ * bytes - (top_ + column) * bytes;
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
