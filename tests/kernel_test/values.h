// The values of a kernel test, as text.
#pragma once

#include <charconv>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "kernel_test/test_case.h"

namespace ilium::kernel_test {

/// What `r0` holds before a table's instructions run.
constexpr uint32_t kKept = 0xC0DEC0DE;

/// Throws unless all of `text` is a number.
template <typename Number, typename... Base>
Number parseNumber(std::string_view text, Base... base) {
  Number number = {};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, number, base...);
  if (error != std::errc() || stop != end) {
    fail(ErrorKind::InvalidArgument, "'{}' is not a number that fits here", text);
  }
  return number;
}

/// A plain integer takes `integerBytes`.
std::vector<Expected> parseValues(std::string_view text, unsigned integerBytes, uint32_t line);

std::vector<std::byte> bytesOf(std::span<const Expected> values);

std::vector<std::string_view> split(std::string_view text, std::string_view separator);

}  // namespace ilium::kernel_test
