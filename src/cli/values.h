// Numbers as the command line writes them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "binding/arguments.h"
#include "cli/element_type.h"

namespace ilium::cli {

/// Up to `most` whole numbers of at least `least`, as in `640x480` or `3,4`. Those left out are
/// `least`. Errors name the `option`.
std::array<uint32_t, 3> parseExtent(std::string_view text, std::string_view option, size_t most,
                                    uint32_t least);

/// Whether the text is meant as a list of values, rather than as a file's name.
bool looksLikeValues(std::string_view text);

/// A list such as `1.5,2,7i,0xFF,0.1d`. With a `stated` type of 64 bits, a hexadecimal number has
/// as many.
std::vector<binding::Number> parseValues(std::string_view text, std::optional<Scalar> stated);

}  // namespace ilium::cli
