// Random memory accesses that keep to each buffer's Sharing.
#pragma once

#include "random/writer.h"

namespace ilium::random {

/// Writes one instruction of the Texture, Memory or Atomic family, with what computes its address.
/// Returns false, having written nothing, if the plan has no memory that suits it.
bool writeAccess(Writer& writer, const il::OpcodeInfo& info);

/// Points the destination or one source of an instruction at `g[]`, and writes the instruction.
/// Returns false, having written nothing, if the plan does not allow that.
bool writeWithGlobalOperand(Writer& writer, il::Instruction instruction);

/// Each thread stores to LDS and loads what another stored. The whole group must get here.
void writeLdsExchange(Writer& writer);

}  // namespace ilium::random
