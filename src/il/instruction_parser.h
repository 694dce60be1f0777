#pragma once

#include "il/keywords.h"
#include "il/operand_parser.h"

namespace ilium::il {

/// Takes the keyword that starts a statement, or gives null and takes nothing. Also reads the forms
/// that hold part of the mnemonic in parentheses: `ffb(lo)` and `if_log(eq)`.
const Keyword* takeKeyword(Lexer& lexer);

/// Reads what follows the mnemonic into an instruction whose opcode and location are set. An `_ext`
/// form gets its index operands as extra sources.
void parseInstruction(Lexer& lexer, OperandParser& operands, Instruction& instruction);

/// How a suffix may be written, such as `_id(n) or _resource(n)`.
std::string suffixSyntax(Suffix kind);

}  // namespace ilium::il
