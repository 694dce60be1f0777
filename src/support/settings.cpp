#include "support/settings.h"

#include <charconv>
#include <cstdlib>

#include "support/error.h"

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

std::optional<unsigned> threadCountSetting() {
  constexpr unsigned kMaxThreads = 4096;
  const auto text = readSetting("ILIUM_THREADS");
  if (!text) return std::nullopt;
  unsigned count = 0;
  const char* end = text->data() + text->size();
  if (std::from_chars(text->data(), end, count).ptr != end || count < 1 || count > kMaxThreads) {
    fail(ErrorKind::InvalidArgument, "ILIUM_THREADS is '{}'; it must be a number from 1 to {}",
         *text, kMaxThreads);
  }
  return count;
}

}  // namespace ilium
