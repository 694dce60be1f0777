#pragma once

#include <string>

namespace ilium::codegen {

enum class InstructionSet { Sse42, Avx2, Avx512, Neon };

/// The processor that code is generated for.
struct Processor {
  /// This machine's, held down to ILIUM_CPU_ISA if that is set. Throws if the machine lacks the
  /// instruction set that is asked for.
  static Processor host();

  InstructionSet instructionSet = InstructionSet::Sse42;
  std::string triple, name, features;  ///< As LLVM spells them.

  /// As ILIUM_CPU_ISA spells it.
  const char* instructionSetName() const;

  unsigned vectorBytes() const {
    if (instructionSet == InstructionSet::Avx512) return 64;
    return instructionSet == InstructionSet::Avx2 ? 32 : 16;
  }
  unsigned nativeLanes() const { return vectorBytes() / 4; }
  unsigned vectorRegisters() const {
    return instructionSet == InstructionSet::Avx512 || instructionSet == InstructionSet::Neon ? 32
                                                                                              : 16;
  }
  bool hasMaskRegisters() const { return instructionSet == InstructionSet::Avx512; }
  bool hasFma() const { return instructionSet != InstructionSet::Sse42; }
  /// Whether a gather beats a load for each lane.
  bool hasFastGather() const;
  /// Zen 5 reads memory fastest when each turn of a loop takes one cache line from each array.
  bool streamsByLine() const { return vectorBytes() == 64 && name == "znver5"; }
};

}  // namespace ilium::codegen
