#pragma once

#include <algorithm>

#include "devices/launch.h"

namespace ilium::devices {

/// Whether a launch of so many threads, each of which sweeps the image in a loop, reads it often
/// enough to repay a copy in a better layout.
inline bool isSweptOften(const Binding& image, uint64_t threads) {
  constexpr uint64_t kMinBytes = uint64_t{256} << 10;
  constexpr uint64_t kMinRows = 64;
  constexpr uint64_t kMinReadsOfEachElement = 64;
  constexpr uint64_t kMaxElementsPerThread = 128;  // Bounds the loss, if the loop is short.
  return image.bytes >= kMinBytes && image.height >= kMinRows &&
         threads >= kMinReadsOfEachElement * std::min(image.width, image.height) &&
         uint64_t{image.width} * image.height / kMaxElementsPerThread <= threads;
}

}  // namespace ilium::devices
