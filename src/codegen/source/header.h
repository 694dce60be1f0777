#pragma once

#include <string>

#include "codegen/source/source.h"

namespace ilium::codegen::source {

/// The comment that opens a file: how to build the kernel, bind its parameters and launch it.
std::string writeHeader(const ir::Kernel& kernel, const Options& options, const Source& source);

}  // namespace ilium::codegen::source
