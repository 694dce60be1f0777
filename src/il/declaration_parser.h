#pragma once

#include "il/keywords.h"
#include "il/operand_parser.h"

namespace ilium::il {

/// Reads what follows the keyword of a declaration that starts at `start`, checks it against the
/// limits and earlier declarations, and records it.
void parseDeclaration(Lexer& lexer, OperandParser& operands, const Keyword& keyword, Location start,
                      Program& program);

}  // namespace ilium::il
