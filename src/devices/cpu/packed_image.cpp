#include "devices/cpu/packed_image.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "devices/cpu/cache_lines.h"
#include "devices/sweeps.h"
#include "support/error.h"
#include "support/log.h"

namespace ilium::devices {
namespace {

constexpr uint64_t kMaxCopyBytes = uint64_t{256} << 20;

std::optional<PackedImage::Layout> inPanels(const Launch& launch, const Binding& image,
                                            const ir::ImageReads& reads, uint64_t lanes) {
  if (reads.columns.scale == 0) return std::nullopt;
  // As narrow as can be, so that a vector of threads needs all that it brings into the cache.
  constexpr uint64_t kMinRowBytes = 32;
  const ir::Reach& reach = reads.columns;
  uint64_t span = reach.axis == 0 ? lanes : 1;
  while (reach.scale * span * reads.elementBytes < kMinRowBytes) span *= 2;
  const uint64_t columns = reach.extentFor(span);
  const uint64_t panels = divideUp(launch.size[reach.axis], span);
  const bool isNarrower =
      columns * 4 <= image.width && image.width * reads.elementBytes > kRoundBytes;
  if (!isNarrower || columns * panels > 2 * uint64_t{image.width}) return std::nullopt;
  return PackedImage::Layout{span, panels, columns, columns};
}

std::optional<PackedImage::Layout> padded(const Binding& image, uint64_t elementBytes) {
  if (image.pitch * elementBytes % kRoundBytes != 0) return std::nullopt;
  return PackedImage::Layout{UINT64_MAX, 1, image.width, paddedPitch(image.width, elementBytes)};
}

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

}  // namespace

std::unique_ptr<PackedImage> PackedImage::make(const Launch& launch, uint16_t slot,
                                               const ir::ImageReads& reads, uint64_t threads,
                                               uint64_t lanes, Workers& workers) {
  const Binding& image = launch.bindings[slot];
  if (!isSweptOften(image, threads)) return nullptr;
  std::optional<Layout> layout = inPanels(launch, image, reads, lanes);
  if (!layout) layout = padded(image, reads.elementBytes);
  if (!layout || layout->panels * layout->pitch * image.height * reads.elementBytes > kMaxCopyBytes)
    return nullptr;
  std::unique_ptr<PackedImage> copy;
  ignoringFailure(
      [&] { copy = std::make_unique<PackedImage>(launch, slot, reads, *layout, workers.scratch); });
  if (!copy) return nullptr;
  copy->fill(workers.pool);
  log(LogLevel::Debug, "packed a {} x {} input; panels: {}", image.width, image.height,
      layout->panels);
  return copy;
}

PackedImage::PackedImage(const Launch& launch, uint16_t slot, const ir::ImageReads& reads,
                         const Layout& layout, ScratchPool& scratch)
    : slot_(slot),
      image_(launch.bindings[slot]),
      reads_(reads),
      layout_(layout),
      origin_(launch.origin[reads.columns.axis]),
      pages_(scratch.take(layout.panels * panelBytes() + 2 * marginBytes())) {}

// A panel that would overhang the image moves inside it, and so holds the edge that reads clamp to.
uint64_t PackedImage::firstColumn(uint64_t panel) const {
  const int64_t wanted =
      reads_.columns.scale * (origin_ + static_cast<int64_t>(panel * layout_.span)) +
      reads_.columns.leastOffset;
  return std::clamp<int64_t>(wanted, 0, static_cast<int64_t>(image_.width - layout_.columns));
}

std::byte* PackedImage::addressFor(uint64_t x, uint64_t y) const {
  const uint64_t panel = (reads_.columns.axis == 0 ? x : y) / layout_.span;
  return panelAt(panel) - firstColumn(panel) * reads_.elementBytes;
}

void PackedImage::fill(ThreadPool& pool) const {
  constexpr uint64_t kRowsPerTask = 16;
  const uint64_t bytes = reads_.elementBytes;
  std::atomic<uint64_t> next = 0;
  pool.share(image_.height / kRowsPerTask, [&] {
    for (uint64_t top = next.fetch_add(kRowsPerTask); top < image_.height;
         top = next.fetch_add(kRowsPerTask)) {
      for (uint64_t panel = 0; panel < layout_.panels; ++panel) {
        const std::byte* from = image_.address + firstColumn(panel) * bytes;
        copyRows(panelAt(panel) + top * layout_.pitch * bytes, layout_.pitch * bytes,
                 from + top * image_.pitch * bytes, image_.pitch * bytes, layout_.columns * bytes,
                 std::min<uint64_t>(kRowsPerTask, image_.height - top));
      }
    }
  });
}

}  // namespace ilium::devices
