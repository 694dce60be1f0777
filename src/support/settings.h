#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace ilium {

enum class MathMode {
  Exact,  ///< Every device gives the same bits.
  Fast,   ///< Products may fuse with sums, and 0 x infinity is NaN.
};

/// The value of an environment variable, or nothing if it is unset or empty.
std::optional<std::string> readSetting(const char* name);

/// The value of an environment variable, if set. Throws unless it is a number in the range.
std::optional<unsigned> numberSetting(const char* name, unsigned least, unsigned most);

/// ILIUM_MATH. Throws if it holds anything but `exact` or `fast`.
MathMode mathModeSetting();

/// ILIUM_THREADS, if set. Throws if it is not a sensible count.
std::optional<unsigned> threadCountSetting();

/// ILIUM_TIMEOUT, unless it is unset or 0. Throws if it is not a sensible number of seconds.
std::optional<std::chrono::milliseconds> timeLimitSetting();

}  // namespace ilium
