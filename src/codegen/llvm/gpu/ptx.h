#pragma once

#include <string>

#include "codegen/argument_layout.h"
#include "codegen/llvm/common/backend.h"
#include "codegen/llvm/gpu/gpu_target.h"

namespace ilium::codegen {

constexpr const char* kPtxEntryName = "ilium_main";

/// The kernel takes one block of arguments by value. A compute kernel's groups are one-dimensional
/// blocks, and no block has more than `blockThreads`. `output` is Assembly for PTX.
std::string generatePtx(const ir::Kernel& kernel, const ArgumentLayout& layout,
                        const GpuTarget& target, uint32_t blockThreads, Output output);

}  // namespace ilium::codegen
