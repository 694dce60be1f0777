#pragma once

#include <string>

#include "codegen/source/memory.h"
#include "codegen/source/values.h"

namespace ilium::codegen::source {

/// The variables that the statements expect to find declared, where the dialect is OpenCL C.
constexpr std::string_view kVoteTally = "tally";
constexpr std::string_view kClockTicks = "ticks";

/// The kernel's body as indented lines.
std::string writeStatements(Values& values, MemoryWriter& memory);

}  // namespace ilium::codegen::source
