// The types of results.
#pragma once

#include "binding/plan.h"

namespace ilium::binding {

/// The first input that is an array of data, as opposed to constants.
const Operand* firstDataInput(const Plan& plan, bool formattedOnly);

/// The type and channels of a new array, which is like `model` if that is not null.
std::pair<Scalar, unsigned> newElement(const Plan& plan, const Operand& output,
                                       const Operand* model);

}  // namespace ilium::binding
