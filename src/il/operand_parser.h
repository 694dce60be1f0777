#pragma once

#include <map>
#include <unordered_map>

#include "il/lexer.h"
#include "il/program.h"

namespace ilium::il {

/// Reads registers, masks, swizzles and modifiers, and resolves the names that have a scope.
class OperandParser {
 public:
  OperandParser(Lexer& lexer, std::vector<Bits4>& literals) : lexer_(lexer), literals_(literals) {}

  /// Whether an operand may come next, as opposed to the next statement.
  bool atOperand();

  Destination destination();
  /// `swizzleLength` receives the number of selectors that were written.
  Source source(unsigned* swizzleLength = nullptr);
  /// These read the first row of a matrix, and give it and the rows that follow.
  std::vector<Destination> destinationRows(unsigned count);
  std::vector<Source> sourceRows(unsigned count);
  /// A register in a declaration, where the index is a size. A mask is read and dropped.
  Register declared();

  /// Later uses of the name mean this value, and so do earlier ones if they had no declaration.
  void declareLiteral(const Register& name, const Bits4& value);

  /// Until leaveMacro, literals are private and temporaries are numbered from 0: first the inputs,
  /// then the outputs, then each r# as it appears.
  void enterMacro(uint32_t inputs, uint32_t outputs);
  /// Returns the number of the macro's temporaries.
  uint32_t leaveMacro();

  /// Reports the literals that were used and never declared.
  void finish();

  /// One past the highest r# outside macros.
  uint32_t temporaryCount() const { return temporaryCount_; }

 private:
  struct LiteralEntry {
    uint32_t position = 0;  ///< In Program::literals.
    std::optional<Location> undeclaredUse;
  };
  using LiteralScope = std::map<uint32_t, LiteralEntry>;

  struct MacroScope {
    uint32_t inputs = 0;
    uint32_t outputs = 0;
    std::unordered_map<uint32_t, uint32_t> temporaries;
    LiteralScope literals;
  };

  /// An index in brackets.
  struct Subscript {
    std::optional<IndexRegister> index;
    uint32_t offset = 0;
  };

  Register name(bool inIndex = false);
  void checkNumber(const Register& reg);
  void takeNumberInBrackets(Register& reg);
  Subscript subscript();
  Destination destinationNamed(const Register& written);
  Source sourceNamed(const Register& written, unsigned* swizzleLength);
  template <typename Operand>
  std::vector<Operand> rowsFrom(const Operand& first, const Register& written, unsigned count);
  Register formal(const Token& letters, const Token& digits);
  Register resolved(Register reg);
  void index(Register& reg);
  std::string_view componentLetters(bool inSource);
  void modifiers(Source& source);
  uint32_t addLiteral(const Bits4& value, Location at);
  LiteralScope& literalScope() { return macro_ ? macro_->literals : kernelLiterals_; }

  Lexer& lexer_;
  std::vector<Bits4>& literals_;
  LiteralScope kernelLiterals_;
  std::optional<MacroScope> macro_;
  uint32_t temporaryCount_ = 0;
};

}  // namespace ilium::il
