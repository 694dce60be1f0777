#pragma once

#include "il/keywords.h"
#include "il/operand_parser.h"

namespace ilium::il {

/// What earlier statements declared, where Declarations cannot tell that from a default.
struct DeclarationHistory {
  std::optional<LdsSharing> ldsSharing;
  std::optional<PositionMode> windowCoord;
};

/// Reads what follows the keyword of a declaration that starts at `start`, checks it against the
/// limits and earlier declarations, and records it.
void parseDeclaration(Lexer& lexer, OperandParser& operands, const Keyword& keyword, Location start,
                      Program& program, DeclarationHistory& history);

}  // namespace ilium::il
