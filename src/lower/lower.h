#pragma once

#include "il/interface.h"
#include "ir/kernel.h"

namespace ilium::lower {

/// One variant of a program as IR, with its registers still in variables. Needs a large stack, and
/// a thread that keeps denormals, for constant folding.
ir::Kernel lower(const il::Program& program, const il::Specialization& specialization,
                 const ir::Workarounds& workarounds);

}  // namespace ilium::lower
