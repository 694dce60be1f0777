// Judges outcomes.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "devices/reference/comparison.h"
#include "kernel_test/runner.h"

namespace ilium::kernel_test {
namespace {

using devices::reference::ByteMark;

class Faults {
 public:
  template <typename... Args>
  void add(fmt::format_string<Args...> format, Args&&... args) {
    if (++count_ <= kShown) text_ += fmt::format(format, std::forward<Args>(args)...) + '\n';
  }

  /// Only after kShown others.
  void addUnlisted(size_t count) { count_ += count; }

  std::string text() const {
    return count_ <= kShown ? text_ : fmt::format("{}and {} more\n", text_, count_ - kShown);
  }

 private:
  static constexpr size_t kShown = devices::reference::Comparison::kListed;
  std::string text_;
  size_t count_ = 0;
};

uint64_t bitsAt(const std::vector<std::byte>& bytes, size_t offset, size_t size) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes.data() + offset, std::min(size, bytes.size() - offset));
  return bits;
}

double realOf(uint64_t bits, size_t size) {
  return size == 8 ? std::bit_cast<double>(bits)
                   : std::bit_cast<float>(static_cast<uint32_t>(bits));
}

std::string describe(uint64_t bits, size_t size) {
  if (size < 4) return fmt::format("{:#x}", bits);
  return fmt::format("{:#x} ({:.9g})", bits, realOf(bits, size));
}

std::string describe(const Expected& expected) {
  switch (expected.match) {
    case Expected::Match::Nan: return "a NaN";
    case Expected::Match::Near: return fmt::format("{}~{}", expected.value, expected.tolerance);
    default: return describe(expected.bits, expected.bytes);
  }
}

bool matches(const Expected& expected, uint64_t bits) {
  const double real = realOf(bits, expected.bytes);
  switch (expected.match) {
    case Expected::Match::Anything: return true;
    case Expected::Match::Nan: return std::isnan(real);
    case Expected::Match::Near:
      if (std::isnan(expected.value)) return std::isnan(real);
      return real == expected.value || std::abs(real - expected.value) <= expected.tolerance;
    default: return bits == expected.bits;
  }
}

void check(Expectation expectation, const std::vector<std::byte>& contents, Faults& faults) {
  std::vector<uint64_t> found;
  size_t offset = 0;
  for (const Expected& expected : expectation.values) {
    found.push_back(bitsAt(contents, offset, expected.bytes));
    offset += expected.bytes;
  }
  if (expectation.anyOrder) {
    std::ranges::sort(found);
    std::ranges::sort(expectation.values, {}, &Expected::bits);
  }
  for (size_t n = 0; n < found.size(); ++n) {
    const Expected& expected = expectation.values[n];
    if (matches(expected, found[n])) continue;
    faults.add("line {}: value {} of {} is {}, not {}", expected.line, n, expectation.name,
               describe(found[n], expected.bytes), describe(expected));
  }
}

char letterOfWord(const std::vector<ByteMark>& marks, size_t word) {
  const auto bytes =
      std::span(marks).subspan(4 * word, std::min<size_t>(4, marks.size() - 4 * word));
  return "ENUU"[static_cast<size_t>(std::ranges::max(bytes, {}, &ByteMark::certainty).certainty)];
}

}  // namespace

std::string unmetExpectations(const TestCase& test, const Outcome& outcome) {
  Faults faults;
  for (const Expectation& expectation : test.expectations) {
    check(expectation, outcome.contents.at(expectation.name), faults);
  }
  return faults.text();
}

std::string unmetCheckerExpectations(const TestCase& test, const Outcome& outcome) {
  Faults faults;
  for (size_t n = 0; n < std::max(test.findings.size(), outcome.findings.size()); ++n) {
    const std::string wanted = n < test.findings.size() ? test.findings[n] : "no finding";
    const std::string found = n < outcome.findings.size() ? outcome.findings[n].message : "nothing";
    if (found.find(wanted) == std::string::npos) faults.add("found {}; expected {}", found, wanted);
  }
  for (const auto& [name, letters] : test.marks) {
    const std::vector<ByteMark>& marks = outcome.marks.at(name);
    std::string found;
    for (size_t word = 0; 4 * word < marks.size(); ++word) {
      found += word < letters.size() && letters[word] == '_' ? '_' : letterOfWord(marks, word);
    }
    if (found != letters) faults.add("the marks of {} are\n{}, not\n{}", name, found, letters);
  }
  return faults.text();
}

std::string differences(const Outcome& reference, const Outcome& other) {
  Faults faults;
  for (const auto& [name, wanted] : reference.contents) {
    const devices::reference::Comparison comparison =
        devices::reference::compare(wanted, reference.marks.at(name), other.contents.at(name));
    for (const auto& [word, expected, found] : comparison.first) {
      faults.add("word {} of {} is {}, and on the reference device {}", word, name,
                 describe(found, 4), describe(expected, 4));
    }
    faults.addUnlisted(comparison.differing - comparison.first.size());
  }
  return faults.text();
}

}  // namespace ilium::kernel_test
