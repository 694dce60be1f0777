// Cache lines, and how the rows of an image meet in a processor's caches.
#pragma once

#include <cstddef>
#include <memory>

#include "support/numbers.h"

namespace ilium::devices {

constexpr uint64_t kLineBytes = 64;
/// Rows that are a multiple of this compete in a cache, and longer ones waste its pages.
constexpr uint64_t kRoundBytes = 512;

struct alignas(kLineBytes) CacheLine {
  std::byte bytes[kLineBytes];
};
using CacheLines = std::unique_ptr<CacheLine[]>;

/// With any contents; null for no bytes.
inline CacheLines allocateLines(uint64_t bytes) {
  return bytes != 0 ? std::make_unique_for_overwrite<CacheLine[]>(divideUp(bytes, kLineBytes))
                    : nullptr;
}

/// An odd number of lines, so that rows spread over all the sets of a cache.
constexpr uint64_t paddedPitch(uint64_t columns, uint64_t elementBytes) {
  return (divideUp(columns * elementBytes, kLineBytes) | 1) * kLineBytes / elementBytes;
}

}  // namespace ilium::devices
