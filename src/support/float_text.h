#pragma once

#include <fmt/format.h>

#include <string>

namespace ilium {

/// The shortest text that reads back as the same value, and never as an integer: `3.0`, `1e+20`.
template <typename Float>
std::string floatText(Float value) {
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

}  // namespace ilium
