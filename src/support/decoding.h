#pragma once

#include <string>
#include <string_view>

namespace ilium {

/// The characters of text in UTF-8, in Latin-1, or in UTF-16 with a byte order mark. Throws
/// InvalidArgument, with the cause, if it is none of them.
std::u32string decodeText(std::string_view bytes);

}  // namespace ilium
