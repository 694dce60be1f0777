// One function for each family of instructions, each in a file of its own. A function gives at
// least the wanted components of the result, before its scale, saturation and mask.
#pragma once

#include "lower/context.h"

namespace ilium::lower {

Components lowerMove(Context& context, const Operation& operation);
Components lowerFloat(Context& context, const Operation& operation);
Components lowerTranscendental(Context& context, const Operation& operation);
Components lowerInteger(Context& context, const Operation& operation);
Components lowerConversion(Context& context, const Operation& operation);
Components lowerInteger64(Context& context, const Operation& operation);
Components lowerBits(Context& context, const Operation& operation);
Components lowerDouble(Context& context, const Operation& operation);
Components lowerTexture(Context& context, const Operation& operation);
Components lowerMemory(Context& context, const Operation& operation);
Components lowerAtomic(Context& context, const Operation& operation);

Operation readOperands(Context& context, const il::Instruction& instruction);
/// Any instruction outside the Control family.
void lowerInstruction(Context& context, const il::Instruction& instruction);

/// The whole thread: control flow, with every call inlined.
void lowerMain(Context& context);

}  // namespace ilium::lower
