#pragma once

#include <string>
#include <string_view>

#include "il/interface.h"

namespace ilium::devices::cache {

/// 32 hexadecimal digits that stand for a compiled variant, as this build of Ilium makes it.
/// `target` is all else that decides the code. Comments and the file's name play no part.
std::string keyOf(const il::Program& program, const il::Specialization& specialization,
                  std::string_view target);

}  // namespace ilium::devices::cache
