#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "codegen/source/source.h"

namespace ilium::codegen::source {

/// The text that defines a function, unless the dialect has it built in. No helper needs another.
std::optional<std::string> helperDefinition(std::string_view name, Dialect dialect);

}  // namespace ilium::codegen::source
