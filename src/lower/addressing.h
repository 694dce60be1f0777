#pragma once

#include "lower/context.h"

namespace ilium::lower {

/// A place in a UAV, an SRV, LDS or GDS.
struct Place {
  LinearMemory memory;
  Value index;  ///< In units of the instruction's access size.
};

/// The declaration that an instruction's `_id` names.
const il::BufferDeclaration& declarationOf(const Context& context, const Operation& operation);

/// Where an instruction's first source points. `offset` is its second part in structured memory.
Place locate(Context& context, const Operation& operation, Value offset);

}  // namespace ilium::lower
