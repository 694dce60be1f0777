#pragma once

#include "ir/kernel.h"

namespace ilium::ir {

/// Throws an internal error unless the kernel keeps the rules that back ends rely on. The message
/// names `maker` as what left it so.
void verify(const Kernel& kernel, std::string_view maker);

}  // namespace ilium::ir
