#include "support/settings.h"

#include <charconv>
#include <cstdlib>

#include "support/error.h"
#include "support/number_setting.h"

namespace ilium {

std::optional<std::string> readSetting(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

MathMode mathModeSetting() {
  const std::string text = readSetting("ILIUM_MATH").value_or("exact");
  if (text == "exact") return MathMode::Exact;
  if (text == "fast") return MathMode::Fast;
  fail(ErrorKind::InvalidArgument, "ILIUM_MATH is '{}'; it must be 'exact' or 'fast'", text);
}

std::optional<unsigned> numberSetting(const char* name, unsigned least, unsigned most) {
  const auto text = readSetting(name);
  if (!text) return std::nullopt;
  unsigned number = 0;
  const char* end = text->data() + text->size();
  const auto [stop, error] = std::from_chars(text->data(), end, number);
  if (stop != end || error != std::errc() || number < least || number > most) {
    fail(ErrorKind::InvalidArgument, "{} is '{}'; it must be a number from {} to {}", name, *text,
         least, most);
  }
  return number;
}

std::optional<unsigned> threadCountSetting() {
  constexpr unsigned kMaxThreads = 4096;
  return numberSetting("ILIUM_THREADS", 1, kMaxThreads);
}

}  // namespace ilium
