// transpose, det and mmul take a matrix from consecutive registers, and transpose writes one. Each
// becomes a call of a built-in macro, so an instruction in a Program still has one destination.
#pragma once

#include "il/expander.h"
#include "il/keywords.h"
#include "il/operand_parser.h"

namespace ilium::il {

/// Reads the suffixes and operands that follow the keyword.
MacroCall parseMatrixInstruction(Lexer& lexer, OperandParser& operands, const Keyword& keyword,
                                 Location start);

}  // namespace ilium::il
