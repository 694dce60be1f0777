#pragma once

#include "il/interface.h"
#include "il/program.h"
#include "ir/kernel.h"
#include "ir/passes/passes.h"

namespace ilium::lower {

/// The optimised IR of one variant of a program. Needs a large stack: see runOnLargeStack.
ir::Kernel lower(const il::Program& program, const il::Specialization& specialization,
                 const ir::Target& target);

}  // namespace ilium::lower
