#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "cli/element_type.h"

namespace ilium::cli {

struct Size {
  uint64_t width = 1, height = 1;
  bool operator==(const Size&) const = default;
};

/// The size and type of an array.
struct Layout {
  Size size;
  ElementType type;
  /// Its shape as a .npy file, where that is not (height, width, channels).
  std::optional<std::vector<uint64_t>> npyShape;
  bool opaque = false;  ///< As a PNG file it has no alpha channel, though its elements have four.

  uint64_t elements() const { return size.width * size.height; }
  uint64_t bytes() const { return elements() * type.bytes(); }

  std::vector<uint64_t> shape() const {
    return npyShape.value_or(std::vector<uint64_t>{size.height, size.width, type.channels});
  }
};

}  // namespace ilium::cli
