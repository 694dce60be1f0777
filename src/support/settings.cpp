#include "support/settings.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "support/error.h"
#include "support/float_mode.h"
#include "support/text.h"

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
  const auto number = parseWhole<unsigned>(*text);
  if (!number || *number < least || *number > most) {
    fail(ErrorKind::InvalidArgument, "{} is '{}'; it must be a number from {} to {}", name, *text,
         least, most);
  }
  return number;
}

std::optional<unsigned> threadCountSetting() {
  constexpr unsigned kMaxThreads = 4096;
  return numberSetting("ILIUM_THREADS", 1, kMaxThreads);
}

std::optional<std::chrono::milliseconds> timeLimitSetting() {
  constexpr double kMaxSeconds = 86400;
  const std::string text = readSetting("ILIUM_TIMEOUT").value_or("0");
  const ScopedFloatMode mode(Denormals::Keep);
  const double seconds = parseWhole<double>(text).value_or(-1);
  if (std::isnan(seconds) || seconds < 0 || seconds > kMaxSeconds) {
    fail(ErrorKind::InvalidArgument,
         "ILIUM_TIMEOUT is '{}'; it must be a number of seconds up to {}, such as 30 or 0.5", text,
         kMaxSeconds);
  }
  if (seconds == 0) return std::nullopt;
  return std::chrono::milliseconds(std::max(std::llround(seconds * 1000), 1LL));
}

}  // namespace ilium
