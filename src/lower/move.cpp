#include "lower/families.h"
#include "lower/numbers.h"

namespace ilium::lower {

Components lowerMove(Context& context, const Operation& operation) {
  using il::Opcode;
  Builder& build = context.build;
  const il::Suffixes& suffixes = operation.suffixes();
  return operation.eachComponent([&](Value a, Value b, Value c, Value) {
    switch (operation.opcode()) {
      case Opcode::Mov:
      case Opcode::InvariantMove: return a;
      case Opcode::Cmov: return b;  // Its condition acts on the write.
      case Opcode::CmovLogical: return build.select(build.with(Op::INe, a, 0), b, c);
      case Opcode::Cmp:
        return build.select(compare(build, suffixes.relation, a, build.f32(suffixes.compareValue)),
                            b, c);
      default: operation.unhandled();
    }
  });
}

}  // namespace ilium::lower
