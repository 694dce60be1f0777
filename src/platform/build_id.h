#pragma once

#include <string_view>

namespace ilium {

/// The linker's digest of the library that holds this function. Empty if it was linked with none.
std::string_view buildId();

}  // namespace ilium
