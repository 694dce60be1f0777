// How far another device's result of an approximate opcode may lie from the interpreter's.
#pragma once

#include "devices/reference/arithmetic.h"

namespace ilium::devices::reference {

/// Marks as Approximate each component of `result` that only the opcode's own error leaves
/// uncertain.
Vector withErrorBounds(const il::OpcodeInfo& info, const Sources& sources, Vector result,
                       MathMode math);

}  // namespace ilium::devices::reference
