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

/// Adds one suffix to `suffixes`, and its kind to the set `seen`.
void applySuffix(Lexer& lexer, const SuffixToken& suffix, const OpcodeInfo& info,
                 Suffixes& suffixes, uint32_t& seen);

/// Passes the commas of an instruction, and fails if it has too few operands or too many.
class OperandCounter {
 public:
  OperandCounter(Lexer& lexer, OperandParser& operands, std::string_view mnemonic, Location start,
                 unsigned wanted)
      : lexer_(lexer), operands_(operands), mnemonic_(mnemonic), start_(start), wanted_(wanted) {}

  /// Call before each operand.
  void next();
  void finish();

 private:
  std::string describeWanted() const;

  Lexer& lexer_;
  OperandParser& operands_;
  std::string_view mnemonic_;
  Location start_;
  unsigned wanted_;
  unsigned given_ = 0;
};

}  // namespace ilium::il
