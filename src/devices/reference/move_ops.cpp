#include "devices/reference/arithmetic.h"

namespace ilium::devices::reference {

Vector computeMove(const il::Instruction& instruction, const Sources& sources) {
  using enum il::Opcode;
  const il::Suffixes& suffixes = instruction.suffixes;
  return componentByComponent(sources, [&](Word a, Word b, Word c, Word) {
    switch (instruction.opcode) {
      case Nop:
      case Mov:
      case InvariantMove: return a;
      case Cmov: return b;  // Its condition acts on the mask.
      case CmovLogical: return (a.bits != 0 ? b : c).dependingOn(ignoringPayload(a.mark));
      case Cmp: {
        const Float tested = toFloat(a);
        const bool first = holds(suffixes.relation, tested.value, suffixes.compareValue);
        return (first ? b : c).dependingOn(tested.mark);
      }
      default: unhandled(instruction.opcode);
    }
  });
}

}  // namespace ilium::devices::reference
