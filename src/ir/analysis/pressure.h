#pragma once

#include "ir/analysis/divergence.h"
#include "ir/kernel.h"

namespace ilium::ir {

/// The most 32-bit words of varying values that are in use at once where the kernel spends its
/// time: in its innermost hot loops, or anywhere if it has none.
unsigned registerPressure(const Kernel& kernel, const Divergence& divergence);

}  // namespace ilium::ir
