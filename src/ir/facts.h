#pragma once

#include "ir/kernel.h"

namespace ilium::ir {

/// The range and alignment of a node, from those of its operands.
Facts factsOf(const Node& node, const Signature& signature);

}  // namespace ilium::ir
