#pragma once

#include "codegen/llvm/cpu/processor.h"
#include "ir/kernel.h"

namespace ilium::codegen {

/// How many threads to run at once: several hardware vectors where that hides latency, and half of
/// one where doubles would not fit the registers. A power of two from 4 to a wavefront.
unsigned chooseLaneCount(const ir::Kernel& kernel, const Processor& processor);

}  // namespace ilium::codegen
