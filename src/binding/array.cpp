#include "binding/array.h"

#include <cstring>

#include "platform/pages.h"
#include "runtime/formats.h"
#include "support/error.h"
#include "support/numbers.h"

namespace ilium::binding {

Array Array::allocate(Scalar scalar, Axes shape, unsigned parts) {
  struct alignas(16) Block {
    std::byte bytes[16];
  };
  constexpr uint64_t kSmallBytes = 1024;
  Array array = {scalar, std::move(shape), parts};
  if (array.bytes() <= kSmallBytes) {
    auto blocks = std::make_shared<Block[]>(divideUp(array.bytes() + 1, sizeof(Block)));
    array.data = reinterpret_cast<std::byte*>(blocks.get());
    array.owner = std::move(blocks);
  } else {
    auto pages = std::make_shared<Pages>(array.bytes());
    array.data = pages->data();
    array.owner = std::move(pages);
  }
  return array;
}

Array Array::duplicate() const {
  Array copy = allocate(scalar, shape, parts);
  std::memcpy(copy.data, data, bytes());
  return copy;
}

uint64_t Array::count() const {
  constexpr uint64_t kMaxCount = uint64_t{1} << 56;
  uint64_t total = parts;
  for (const uint64_t extent : shape) {
    if (__builtin_mul_overflow(total, extent, &total) || total > kMaxCount) {
      fail(ErrorKind::OutOfMemory, "an array of shape {} is too large", showShape(shape));
    }
  }
  return total;
}

Layout layoutOf(const Array& array, Scalar scalar, il::SlotForm form,
                std::optional<unsigned> channels, std::optional<Size> size) {
  const bool isImage = form == il::SlotForm::Image;
  std::span<const uint64_t> axes = array.shape;
  const uint64_t last = (axes.empty() ? 1 : axes.back()) * array.parts;
  const bool makesElement = runtime::makesAnElement(last, scalar.bits) ||
                            (last == 3 && scalar.bits <= 32 && form != il::SlotForm::Memory);
  Layout layout;
  layout.hasChannelAxis = axes.size() > (isImage ? 2U : 1U) && (makesElement || last == 0);
  layout.channels = channels.value_or(layout.hasChannelAxis && last > 0 ? last : array.parts);
  if (last % layout.channels != 0) {
    fail(ErrorKind::InvalidArgument,
         "its last axis has {} values, which do not make elements of {}", last,
         elementName(scalar, layout.channels));
  }
  layout.size.width = last / layout.channels;
  if (!axes.empty()) axes = axes.first(axes.size() - 1);
  const bool lastIsChannels = layout.hasChannelAxis || channels.value_or(1) > 1;
  if (!axes.empty() && layout.size.width <= 1 && lastIsChannels) {
    layout.size.width *= axes.back();
    axes = axes.first(axes.size() - 1);
  }
  if (isImage && axes.size() > 1 && !size) {
    fail(ErrorKind::InvalidArgument,
         "its shape is {}, but a 2D resource is (height, width), or (height, width, channels) with "
         "1 to 4 channels and at most 16 bytes in an element{}",
         showShape(array.shape),
         scalar.bits == 64 && last <= 4 ? "; convert it to a 32-bit type" : "");
  }
  for (const uint64_t extent : axes) layout.size.height *= extent;
  if (size && size->elements() != layout.size.elements()) {
    fail(ErrorKind::InvalidArgument, "it has {} elements of {}, which do not make {} x {}",
         layout.size.elements(), elementName(scalar, layout.channels), size->width, size->height);
  }
  if (size) layout.size = *size;
  if (form == il::SlotForm::Row) layout.size = {layout.size.elements(), 1};
  return layout;
}

void copyElements(const Array& from, const Layout& fromLayout, const Array& to,
                  const Layout& toLayout) {
  const size_t scalarBytes = from.scalar.bytes();
  const size_t fromBytes = fromLayout.channels * scalarBytes;
  const size_t toBytes = toLayout.channels * scalarBytes;
  std::byte one[8] = {};
  storeValue(int64_t{1}, from.scalar, one, Rounding::Any);
  const auto [width, height] = fromLayout.size;
  std::byte* next = to.data;
  for (uint64_t y = 0; y < toLayout.size.height; ++y) {
    const std::byte* row = from.data + (height == 1 ? 0 : y) * width * fromBytes;
    for (uint64_t x = 0; x < toLayout.size.width; ++x, next += toBytes) {
      const std::byte* element = row + (width == 1 ? 0 : x) * fromBytes;
      std::memcpy(next, element, std::min(fromBytes, toBytes));
      if (toBytes <= fromBytes) continue;
      for (size_t at = fromBytes; at < 3 * scalarBytes; at += scalarBytes) {
        std::memcpy(next + at, element, scalarBytes);
      }
      std::memcpy(next + 3 * scalarBytes, one, scalarBytes);
    }
  }
}

std::string showShape(std::span<const uint64_t> shape) {
  std::string text;
  for (const uint64_t extent : shape) text += fmt::format("{}{}", text.empty() ? "" : ", ", extent);
  return fmt::format("({}{})", text, shape.size() == 1 ? "," : "");
}

}  // namespace ilium::binding
