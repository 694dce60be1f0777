#pragma once

#include <optional>

namespace ilium {

/// The value of an environment variable, if set. Throws unless it is a number in the range.
std::optional<unsigned> numberSetting(const char* name, unsigned least, unsigned most);

}  // namespace ilium
