// Warnings that need the types and the flow of values. Only the command line and Python ask for
// them; a CAL program's compile does not pay for the analysis.
#pragma once

#include "il/diagnostics.h"
#include "il/notation.h"
#include "il/value_types.h"

namespace ilium::il {

/// Warns of literals and addresses of the wrong type, of registers and outputs that are never
/// written, and of loops that cannot end. The diagnostics are not yet rendered.
std::vector<Diagnostic> lint(const Interface& interface, const DataFlow& flow, const Typing& typing,
                             const Notation& notation);

}  // namespace ilium::il
