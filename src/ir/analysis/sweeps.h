#pragma once

#include <map>

#include "ir/kernel.h"

namespace ilium::ir {

struct SweptImage {
  uint32_t elementBytes = 0;
  /// Unless `scale` is 0, a pixel reads only the columns from `scale * p + leastOffset` to
  /// `scale * p + greatestOffset`, where p is its position on `axis`.
  uint32_t axis = 0;
  int32_t scale = 0;
  int32_t leastOffset = 0;
  int32_t greatestOffset = 0;
};

/// By slot.
using SweptImages = std::map<uint16_t, SweptImage>;

/// The read-only 2D buffers that a loop reads along one axis, on which all threads go the same way,
/// as in a matrix product. Each element is then likely to be read many times.
SweptImages sweptImagesOf(const Kernel& kernel);

}  // namespace ilium::ir
