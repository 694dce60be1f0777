#pragma once

#include "codegen/llvm/simd/simd_target.h"
#include "ir/kernel.h"

namespace ilium::codegen {

/// How many threads to run at once: several hardware vectors where that hides latency, and down to
/// a quarter of one where values would not fit the registers. A power of two from 2 to a wavefront.
unsigned chooseLaneCount(const ir::Kernel& kernel, const SimdTarget& target);

}  // namespace ilium::codegen
