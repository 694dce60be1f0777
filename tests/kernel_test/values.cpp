#include "kernel_test/values.h"

#include <bit>
#include <cmath>

namespace ilium::kernel_test {
namespace {

using Values = std::vector<Expected>;

bool isReal(std::string_view word) {
  return word.find("0x") == std::string_view::npos &&
         word.find_first_of(".en") != std::string_view::npos;
}

Expected real(double value, uint8_t bytes) {
  return {.match = std::isnan(value) ? Expected::Match::Nan : Expected::Match::Bits,
          .bytes = bytes,
          .bits = bytes == 8 ? std::bit_cast<uint64_t>(value)
                             : std::bit_cast<uint32_t>(static_cast<float>(value)),
          .value = value};
}

Expected integer(int64_t value, uint8_t bytes) {
  const unsigned spare = 64 - 8 * bytes;
  const uint64_t bits = static_cast<uint64_t>(value) << spare >> spare;
  if (bits != static_cast<uint64_t>(value) && value << spare >> spare != value) {
    fail(ErrorKind::InvalidArgument, "{} does not fit in {} bytes", value, bytes);
  }
  return {.bytes = bytes, .bits = bits, .value = static_cast<double>(value)};
}

Expected scalar(std::string_view word, uint8_t integerBytes) {
  if (word == "_") return {.match = Expected::Match::Anything, .bytes = integerBytes};
  if (word == "kept") return {.bits = kKept};
  if (const auto parts = split(word, "~"); parts.size() == 2) {
    Expected near = real(parseNumber<double>(parts[0]), 4);
    near.match = Expected::Match::Near;
    near.tolerance = parseNumber<double>(parts[1]);
    return near;
  }
  if (isReal(word)) {
    const bool wide = word.ends_with('d');
    return real(parseNumber<double>(word.substr(0, word.size() - (wide ? 1 : 0))), wide ? 8 : 4);
  }
  if (word.ends_with('L')) return scalar(word.substr(0, word.size() - 1), 8);
  return integer(word.starts_with("0x")
                     ? static_cast<int64_t>(parseNumber<uint64_t>(word.substr(2), 16))
                     : parseNumber<int64_t>(word),
                 integerBytes);
}

Values scalarOrRange(std::string_view word, uint8_t integerBytes) {
  const auto ends = split(word, "..");
  if (ends.size() != 2) return {scalar(word, integerBytes)};
  const auto lastAndStep = split(ends[1], ":");
  const Expected first = scalar(ends[0], integerBytes);
  const double step = lastAndStep.size() > 1 ? parseNumber<double>(lastAndStep[1]) : 1;
  const double steps = (scalar(lastAndStep[0], integerBytes).value - first.value) / step;
  if (!std::isfinite(steps) || steps < 0 || steps != std::floor(steps)) {
    fail(ErrorKind::InvalidArgument, "the range '{}' never reaches its end", word);
  }
  Values values;
  for (int n = 0; n <= steps; ++n) {
    const double value = first.value + n * step;
    values.push_back(isReal(ends[0]) ? real(value, first.bytes)
                                     : integer(static_cast<int64_t>(value), first.bytes));
  }
  return values;
}

std::string_view take(std::string_view& text, size_t count) {
  const std::string_view taken = text.substr(0, count);
  text.remove_prefix(taken.size());
  return taken;
}

/// Consumes values up to a closing parenthesis, or the end.
Values sequence(std::string_view& text, uint8_t integerBytes) {
  Values values;
  while (take(text, text.find_first_not_of(' ')), !text.empty() && text[0] != ')') {
    Values item;
    if (text[0] == '(') {
      take(text, 1);
      item = sequence(text, integerBytes);
      if (take(text, 1) != ")") fail(ErrorKind::InvalidArgument, "a '(' is not closed");
    } else {
      item = scalarOrRange(take(text, text.find_first_of(" )*")), integerBytes);
    }
    unsigned repeats = 1;
    if (text.starts_with('*')) {
      repeats = parseNumber<unsigned>(take(text, text.find_first_of(" )")).substr(1));
    }
    while (repeats-- > 0) values.insert(values.end(), item.begin(), item.end());
  }
  return values;
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  do {
    parts.push_back(take(text, text.find(separator)));
  } while (!take(text, separator.size()).empty());
  return parts;
}

Values parseValues(std::string_view text, unsigned integerBytes, uint32_t line) {
  Values values = sequence(text, integerBytes);
  if (!text.empty()) fail(ErrorKind::InvalidArgument, "a ')' closes nothing");
  for (Expected& value : values) value.line = line;
  return values;
}

std::vector<std::byte> bytesOf(std::span<const Expected> values) {
  std::vector<std::byte> bytes;
  for (const Expected& value : values) {
    for (unsigned n = 0; n < value.bytes; ++n) {
      bytes.push_back(static_cast<std::byte>(value.bits >> (8 * n)));
    }
  }
  return bytes;
}

}  // namespace ilium::kernel_test
