// Locks, flags and barriers made of memory, in the forms that end on a Radeon.
//
// The reference device cannot tell that the order of a lock's holders does not matter. Here it
// never does: holders only add up numbers that come from their ids, between fences, and each
// statement has words of its own. So the buffers that these statements write are `determined`.
#pragma once

#include "random/writer.h"

namespace ilium::random {

/// Adds the memory for `plan.lockStatements` of them.
void planLocks(Dice& dice, Plan& plan);

/// Writes the statement of this number. Every thread of the launch must get here, once.
void writeLockStatement(Writer& writer, uint32_t number);

}  // namespace ilium::random
