#include "lower/families.h"
#include "lower/numbers.h"

namespace ilium::lower {

Components lowerConversion(Context& context, const Operation& operation) {
  using il::Opcode;
  Builder& build = context.build;
  return operation.eachComponent([&](Value a, Value, Value, Value) {
    switch (operation.opcode()) {
      case Opcode::FToI: return build(Op::FToS, a);
      case Opcode::FToU: return build(Op::FToU, a);
      case Opcode::FToIFloor: return build(Op::FToS, build(Op::Floor, a));
      case Opcode::FToIRound:
        return build(Op::FToS, build(Op::Floor, build(Op::FAdd, a, build.f32(0.5F))));
      case Opcode::IToF: return build(Op::SToF, a);
      case Opcode::UToF: return build(Op::UToF, a);
      case Opcode::FToHalf: return floatToHalf(build, a, Rounding::TowardZero);
      case Opcode::FToHalfNearest: return floatToHalf(build, a, Rounding::NearestEven);
      case Opcode::FToHalfDown: return floatToHalf(build, a, Rounding::Down);
      case Opcode::FToHalfUp: return floatToHalf(build, a, Rounding::Up);
      case Opcode::HalfToF: return halfToFloat(build, a);
      default: operation.unhandled();
    }
  });
}

}  // namespace ilium::lower
