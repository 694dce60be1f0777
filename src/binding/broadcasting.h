// Brings the inputs that a kernel reads at the thread's own position to one size.
#pragma once

#include "binding/plan.h"

namespace ilium::binding {

/// Whether the size of an input must agree with the others and with the domain.
bool isReadInPlace(const Plan& plan, const Operand& operand);

/// Stretches those inputs as NumPy would, to their common shape, which `output` takes part in if it
/// is given. Returns that shape, or nothing, with no change, if they have none.
std::optional<Axes> broadcast(Plan& plan, const Operand* output);

/// Marks the pictures of one channel, and the tables of one channel beside colour ones.
void findGreyInputs(Plan& plan);

}  // namespace ilium::binding
