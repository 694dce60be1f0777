// The instructions that only compute. Each family has its own file.
#pragma once

#include "devices/reference/real.h"
#include "il/opcodes.h"

namespace ilium::devices::reference {

Vector computeMove(const il::Instruction& instruction, const Sources& sources);
Vector computeFloat(const il::Instruction& instruction, const Sources& sources, MathMode math);
Vector computeTranscendental(const il::Instruction& instruction, const Sources& sources);
Vector computeInteger(const il::Instruction& instruction, const Sources& sources);
Vector computeInteger64(const il::Instruction& instruction, const Sources& sources);
Vector computeConversion(const il::Instruction& instruction, const Sources& sources);
Vector computeBits(const il::Instruction& instruction, const Sources& sources);
Vector computeDouble(const il::Instruction& instruction, const Sources& sources);

/// Applies a source's modifiers to its swizzled value.
Vector modified(Vector value, const il::Source& source, il::Type type);

/// Applies the scale and `_sat` to a result.
Vector scaled(Vector value, const il::Suffixes& suffixes, il::Type type);

enum class Rounding : uint8_t { TowardZero, Nearest, Down, Up };
Word toHalf(Float number, Rounding rounding);
Word fromHalf(Word half);

/// Throws: a family was handed an opcode that it does not know.
[[noreturn]] inline void unhandled(il::Opcode opcode) {
  fail(ErrorKind::Internal, "the reference device cannot run '{}'", il::infoOf(opcode).mnemonic());
}

/// Gives component k of each source to `compute`, for each k.
template <typename Function>
Vector componentByComponent(const Sources& sources, Function compute) {
  Vector result;
  for (unsigned k = 0; k < 4; ++k) {
    result[k] = compute(sources[0][k], sources[1][k], sources[2][k], sources[3][k]);
  }
  return result;
}

}  // namespace ilium::devices::reference
