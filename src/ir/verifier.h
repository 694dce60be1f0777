#pragma once

#include "ir/kernel.h"

namespace ilium::ir {

/// Throws an internal error unless the kernel keeps the rules that back ends rely on.
void verify(const Kernel& kernel);

}  // namespace ilium::ir
