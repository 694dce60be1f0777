// The words of IL other than mnemonics, shared by the parser and the printer. Each list of choices
// is in the order of its enum.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "il/program.h"

namespace ilium::il {

constexpr bool isDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool isLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool isWordCharacter(char c) { return isLetter(c) || isDigit(c) || c == '_'; }

using Choices = std::span<const std::string_view>;

constexpr std::string_view kSelectorLetters = "xyzw01";
constexpr std::string_view kComponentNames[] = {"x", "y", "z", "w"};
constexpr std::string_view kRelationNames[] = {"eq", "ne", "lt", "le", "gt", "ge"};
/// The last is another name for ZeroOp::Infinity.
constexpr std::string_view kZeroOpNames[] = {"fltmax", "zero", "infinity", "inf_else_max"};
constexpr std::string_view kLdsSharingNames[] = {"rel", "abs"};
constexpr std::string_view kDimensionNames[] = {"buffer", "1d", "2d", "3d", "1darray", "2darray"};
/// By the base-2 logarithm of the size.
constexpr std::string_view kAccessSizeNames[] = {"byte", "short", "dword"};
/// By Suffixes::scaleLog2 + 3.
constexpr std::string_view kScaleNames[] = {"d8", "d4", "d2", "", "x2", "x4", "x8"};

struct RegisterSpelling {
  std::string_view name;
  RegisterFile file;
  bool numbered = false;  ///< The others may carry a 0.
  bool indexed = false;
};

/// The usual name of each file, in the order of the enum, and then the other names.
std::span<const RegisterSpelling> registerSpellings();

const RegisterSpelling& spellingOf(RegisterFile file);

/// Such as `r7`, `cb0` or `vAbsTid`.
std::string registerName(RegisterFile file, uint32_t number);

/// The suffixes of an instruction that has none written.
Suffixes defaultSuffixes(Opcode opcode);

}  // namespace ilium::il
