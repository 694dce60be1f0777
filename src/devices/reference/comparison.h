// Holds another device's results against the reference device's, as far as those are determined.
#pragma once

#include <span>
#include <vector>

#include "devices/reference/reference_device.h"

namespace ilium::devices::reference {

std::vector<ByteMark> marksOf(std::span<const std::byte> results, const ResultMarks& marks);

struct Difference {
  uint64_t word = 0;
  uint32_t expected = 0, found = 0;
};

/// Counts 32-bit words, of which the last may be short.
struct Comparison {
  static constexpr size_t kListed = 6;

  uint64_t words = 0;
  uint64_t results = 0;       ///< Written by a kernel, and compared in whole or in part.
  uint64_t approximate = 0;   ///< Those of them that were compared within a bound.
  uint64_t undetermined = 0;  ///< Skipped, in whole or in part.
  uint64_t differing = 0;
  std::vector<Difference> first;  ///< Up to kListed.
};

/// All three have the same size.
Comparison compare(std::span<const std::byte> expected, std::span<const ByteMark> marks,
                   std::span<const std::byte> found);

}  // namespace ilium::devices::reference
