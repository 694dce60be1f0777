#pragma once

#include "ir/kernel.h"

namespace ilium::ir {

/// Removes, in place, the nodes, results and loop parameters that no effect depends on, and notes
/// which words of each load are needed.
void removeDeadCode(Kernel& kernel);

}  // namespace ilium::ir
