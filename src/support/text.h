// Small operations on text. None depends on the locale.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ilium {

/// Of ASCII letters.
inline std::string lowerCase(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
  return result;
}

/// The pieces between any of the `separators`, empty ones included.
inline std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (size_t start = 0; start <= text.size(); start += pieces.back().size() + 1) {
    pieces.push_back(text.substr(start, text.find_first_of(separators, start) - start));
  }
  return pieces;
}

/// The number that all of `text` spells, if it is one and fits T.
template <typename T, typename... Base>
std::optional<T> parseWhole(std::string_view text, Base... base) {
  T value = {};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base...);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

}  // namespace ilium
