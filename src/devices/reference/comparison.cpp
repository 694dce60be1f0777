#include "devices/reference/comparison.h"

#include <bit>
#include <cmath>

namespace ilium::devices::reference {

std::vector<Certainty> certaintyOf(std::span<const std::byte> results, const ResultMarks& marks) {
  std::vector<Certainty> certainty;
  certainty.reserve(results.size());
  for (const std::byte& byte : results) certainty.push_back(marks.ofByte(&byte));
  return certainty;
}

Comparison compare(std::span<const std::byte> expected, std::span<const Certainty> certainty,
                   std::span<const std::byte> found) {
  Comparison comparison{.words = (expected.size() + 3) / 4};
  for (uint64_t word = 0; word < comparison.words; ++word) {
    Difference values{word};
    uint32_t exactBits = 0;
    bool undetermined = false;
    for (size_t at = 4 * word; at < 4 * word + 4 && at < expected.size(); ++at) {
      const unsigned shift = at % 4 * 8;
      values.expected |= std::to_integer<uint32_t>(expected[at]) << shift;
      values.found |= std::to_integer<uint32_t>(found[at]) << shift;
      if (certainty[at] == Certainty::Exact) exactBits |= 0xFFU << shift;
      undetermined |= certainty[at] == Certainty::Unknown;
    }
    if (undetermined) ++comparison.undetermined;
    const bool lacksNan =
        certainty[4 * word] == Certainty::AnyNan && !std::isnan(std::bit_cast<float>(values.found));
    if (!lacksNan && ((values.expected ^ values.found) & exactBits) == 0) continue;
    if (++comparison.differing <= Comparison::kListed) comparison.first.push_back(values);
  }
  return comparison;
}

}  // namespace ilium::devices::reference
