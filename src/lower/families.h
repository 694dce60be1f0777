// One function for each family of instructions, each in a file of its own. A function gives at
// least the wanted lanes of the result, before its scale, saturation and mask.
#pragma once

#include "lower/context.h"

namespace ilium::lower {

Lanes lowerMove(Context& context, const Operation& operation);
Lanes lowerFloat(Context& context, const Operation& operation);
Lanes lowerTranscendental(Context& context, const Operation& operation);
Lanes lowerInteger(Context& context, const Operation& operation);
Lanes lowerConversion(Context& context, const Operation& operation);
Lanes lowerInteger64(Context& context, const Operation& operation);
Lanes lowerBits(Context& context, const Operation& operation);
Lanes lowerDouble(Context& context, const Operation& operation);
Lanes lowerTexture(Context& context, const Operation& operation);
Lanes lowerMemory(Context& context, const Operation& operation);
Lanes lowerAtomic(Context& context, const Operation& operation);

Operation readOperands(Context& context, const il::Instruction& instruction);
/// Any instruction outside the Control family.
void lowerInstruction(Context& context, const il::Instruction& instruction);

/// The whole thread: control flow, with every call inlined.
void lowerMain(Context& context);

}  // namespace ilium::lower
