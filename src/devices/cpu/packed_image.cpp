#include "devices/cpu/packed_image.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "support/error.h"
#include "support/log.h"

namespace ilium::devices {
namespace {

constexpr uint64_t kLineBytes = 64;
/// Rows that are a multiple of this compete in a cache, and longer ones waste its pages.
constexpr uint64_t kRoundBytes = 512;
constexpr uint64_t kMaxCopyBytes = uint64_t{256} << 20;

bool isSweptOften(const Binding& image, uint64_t threads) {
  constexpr uint64_t kMinBytes = uint64_t{256} << 10;
  constexpr uint64_t kMinRows = 64;
  constexpr uint64_t kMinReadsOfEachElement = 64;
  constexpr uint64_t kMaxElementsPerThread =
      128;  // Bounds the loss, if the loop is short after all.
  return image.bytes >= kMinBytes && image.height >= kMinRows &&
         threads >= kMinReadsOfEachElement * std::min(image.width, image.height) &&
         uint64_t{image.width} * image.height / kMaxElementsPerThread <= threads;
}

std::optional<PackedImage::Layout> inPanels(const Launch& launch, const Binding& image,
                                            const ir::SweptImage& sweep, uint64_t tileWidth) {
  if (sweep.scale == 0) return std::nullopt;
  const uint64_t span = sweep.axis == 0
                            ? tileWidth
                            : std::max<uint64_t>(kLineBytes / sweep.elementBytes / sweep.scale, 1);
  const uint64_t columns = sweep.scale * (span - 1) + sweep.greatestOffset - sweep.leastOffset + 1;
  const uint64_t panels = (launch.size[sweep.axis] + span - 1) / span;
  const bool isNarrower =
      columns * 4 <= image.width && image.width * sweep.elementBytes > kRoundBytes;
  if (!isNarrower || columns * panels > 2 * uint64_t{image.width}) return std::nullopt;
  return PackedImage::Layout{span, panels, columns, columns};
}

std::optional<PackedImage::Layout> padded(const Binding& image, uint64_t elementBytes) {
  if (image.pitch * elementBytes % kRoundBytes != 0) return std::nullopt;
  const uint64_t oddLines = (image.width * elementBytes + kLineBytes - 1) / kLineBytes | 1;
  return PackedImage::Layout{UINT64_MAX, 1, image.width, oddLines * kLineBytes / elementBytes};
}

}  // namespace

std::unique_ptr<PackedImage> PackedImage::make(const Launch& launch, uint16_t slot,
                                               const ir::SweptImage& sweep, uint64_t threads,
                                               uint64_t tileWidth, ThreadPool& pool) {
  const Binding& image = launch.bindings[slot];
  if (!isSweptOften(image, threads)) return nullptr;
  std::optional<Layout> layout = inPanels(launch, image, sweep, tileWidth);
  if (!layout) layout = padded(image, sweep.elementBytes);
  if (!layout || layout->panels * layout->pitch * image.height * sweep.elementBytes > kMaxCopyBytes)
    return nullptr;
  std::unique_ptr<PackedImage> copy;
  ignoringFailure([&] { copy = std::make_unique<PackedImage>(launch, slot, sweep, *layout); });
  if (!copy) return nullptr;
  copy->fill(pool);
  log(LogLevel::Debug, "packed a {} x {} input; panels: {}", image.width, image.height,
      layout->panels);
  return copy;
}

PackedImage::PackedImage(const Launch& launch, uint16_t slot, const ir::SweptImage& sweep,
                         const Layout& layout)
    : slot_(slot),
      image_(launch.bindings[slot]),
      sweep_(sweep),
      layout_(layout),
      origin_(launch.origin[sweep.axis]),
      pages_(layout.panels * panelBytes() + 2 * marginBytes()) {}

// A panel that would overhang the image moves inside it, and so holds the edge that reads clamp to.
uint64_t PackedImage::firstColumn(uint64_t panel) const {
  const int64_t wanted =
      sweep_.scale * (origin_ + static_cast<int64_t>(panel * layout_.span)) + sweep_.leastOffset;
  return std::clamp<int64_t>(wanted, 0, static_cast<int64_t>(image_.width - layout_.columns));
}

std::byte* PackedImage::addressFor(uint64_t x, uint64_t y) const {
  const uint64_t panel = (sweep_.axis == 0 ? x : y) / layout_.span;
  return panelAt(panel) - firstColumn(panel) * sweep_.elementBytes;
}

void PackedImage::fill(ThreadPool& pool) const {
  constexpr uint64_t kRowsPerTask = 16;
  const uint64_t bytes = sweep_.elementBytes;
  std::atomic<uint64_t> next = 0;
  pool.share(image_.height / kRowsPerTask, [&] {
    for (uint64_t top = next.fetch_add(kRowsPerTask); top < image_.height;
         top = next.fetch_add(kRowsPerTask)) {
      for (uint64_t panel = 0; panel < layout_.panels; ++panel) {
        const std::byte* from = image_.address + firstColumn(panel) * bytes;
        for (uint64_t row = top; row < std::min<uint64_t>(top + kRowsPerTask, image_.height);
             ++row) {
          std::memcpy(panelAt(panel) + row * layout_.pitch * bytes,
                      from + row * image_.pitch * bytes, layout_.columns * bytes);
        }
      }
    }
  });
}

}  // namespace ilium::devices
