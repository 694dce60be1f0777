#pragma once

#include <string>

#include "compiler/target.h"

namespace ilium::compiler::cache {

/// 32 hexadecimal digits that stand for a compiled variant, as this build of Ilium makes it.
/// Comments and the file's name play no part.
std::string keyOf(const il::Program& program, const il::Specialization& specialization,
                  const Target& target);

}  // namespace ilium::compiler::cache
