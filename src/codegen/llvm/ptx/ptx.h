#pragma once

#include <string>

#include "codegen/argument_layout.h"
#include "codegen/llvm/backend.h"
#include "codegen/pixel_block.h"
#include "ir/kernel.h"
#include "ir/passes/passes.h"

namespace ilium::codegen {

constexpr const char* kPtxEntryName = "ilium_main";

ir::Target ptxTarget(uint32_t groupThreads);

/// The kernel takes one block of arguments by value. A compute kernel's groups are one-dimensional
/// blocks. `output` is Assembly for PTX.
std::string generatePtx(const ir::Kernel& kernel, const ArgumentLayout& layout, Output output);

}  // namespace ilium::codegen
