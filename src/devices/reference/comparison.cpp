#include "devices/reference/comparison.h"

#include <bit>
#include <cmath>

namespace ilium::devices::reference {
namespace {

/// What a mark asks of a whole word, beyond the bytes that are exact.
bool fitsAsFloat(const ByteMark& mark, const Difference& values) {
  const double expected = std::bit_cast<float>(values.expected);
  const double found = std::bit_cast<float>(values.found);
  switch (mark.certainty) {
    case Certainty::AnyNan: return std::isnan(found);
    case Certainty::Approximate: return std::abs(found - expected) <= mark.tolerance.value();
    default: return true;
  }
}

}  // namespace

std::vector<ByteMark> marksOf(std::span<const std::byte> results, const ResultMarks& marks) {
  std::vector<ByteMark> all;
  all.reserve(results.size());
  for (const std::byte& byte : results) all.push_back(marks.ofByte(&byte));
  return all;
}

Comparison compare(std::span<const std::byte> expected, std::span<const ByteMark> marks,
                   std::span<const std::byte> found) {
  Comparison comparison{.words = (expected.size() + 3) / 4};
  for (uint64_t word = 0; word < comparison.words; ++word) {
    Difference values{word};
    uint32_t exactBits = 0;
    bool undetermined = false, hasResult = false;
    for (size_t at = 4 * word; at < 4 * word + 4 && at < expected.size(); ++at) {
      const unsigned shift = at % 4 * 8;
      values.expected |= std::to_integer<uint32_t>(expected[at]) << shift;
      values.found |= std::to_integer<uint32_t>(found[at]) << shift;
      const bool unknown = marks[at].certainty == Certainty::Unknown;
      if (marks[at].certainty == Certainty::Exact) exactBits |= 0xFFU << shift;
      undetermined |= unknown;
      hasResult |= marks[at].written && !unknown;
    }
    comparison.undetermined += undetermined;
    comparison.results += hasResult;
    comparison.approximate += marks[4 * word].certainty == Certainty::Approximate;
    if (fitsAsFloat(marks[4 * word], values) && ((values.expected ^ values.found) & exactBits) == 0)
      continue;
    if (++comparison.differing <= Comparison::kListed) comparison.first.push_back(values);
  }
  return comparison;
}

}  // namespace ilium::devices::reference
