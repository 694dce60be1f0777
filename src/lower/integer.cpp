// Integers of 32 and of 64 bits.
#include "lower/families.h"
#include "lower/numbers.h"

namespace ilium::lower {
namespace {

using il::Opcode;

/// Division by zero gives all ones.
Value divideUnsigned(Builder& build, Op op, Value a, Value b) {
  return build.select(build.with(Op::IEq, b, 0), build.constant(a->type, ~uint64_t{0}),
                      build(op, a, build.with(Op::UMax, b, 1)));
}

Value divideSigned(Builder& build, Op op, Value a, Value b) {
  const auto negateIfSigned = [&](Value value, Value sign) {
    return build.select(build.with(Op::SLt, sign, 0), build.negateInteger(value), value);
  };
  Value magnitude = divideUnsigned(build, op, negateIfSigned(a, a), negateIfSigned(b, b));
  Value result = negateIfSigned(magnitude, op == Op::UDiv ? build(Op::Xor, a, b) : a);
  return build.select(build.with(Op::IEq, b, 0), magnitude, result);
}

Value lowerScalar(Builder& build, const Operation& operation, Value a, Value b, Value c) {
  const auto signed24 = [&](Op op) {
    return build(op, signExtend(build, a, 24), signExtend(build, b, 24));
  };
  const auto unsigned24 = [&](Op op) {
    return build(op, build.with(Op::And, a, 0xFFFFFF), build.with(Op::And, b, 0xFFFFFF));
  };
  const auto test = [&](Op op) { return asMask(build, build(op, a, b)); };
  const auto asBit = [&](Value condition) {
    return build.select(condition, build.u32(1), build.u32(0));
  };
  const auto shift = [&](Op op) {
    return build(op, a, a->type == b->type ? b : build(Op::Pack, b, build.u32(0)));
  };
  switch (operation.opcode()) {
    case Opcode::IAdd:
    case Opcode::I64Add: return build(Op::IAdd, a, b);
    case Opcode::ISub:
    case Opcode::I64Sub: return build(Op::ISub, a, b);
    case Opcode::INegate:
    case Opcode::I64Negate: return build.negateInteger(a);
    case Opcode::IMul:
    case Opcode::UMul:
    case Opcode::I64Mul:
    case Opcode::U64Mul: return build(Op::IMul, a, b);
    case Opcode::IMad:
    case Opcode::UMad: return build(Op::IAdd, build(Op::IMul, a, b), c);
    case Opcode::IMulHigh: return build(Op::SMulHigh, a, b);
    case Opcode::UMulHigh: return build(Op::UMulHigh, a, b);
    case Opcode::IMul24: return signed24(Op::IMul);
    case Opcode::UMul24: return unsigned24(Op::IMul);
    case Opcode::IMad24: return build(Op::IAdd, signed24(Op::IMul), c);
    case Opcode::UMad24: return build(Op::IAdd, unsigned24(Op::IMul), c);
    case Opcode::IMul24High: return signed24(Op::SMulHigh);
    case Opcode::UMul24High: return unsigned24(Op::UMulHigh);
    case Opcode::UDiv:
    case Opcode::U64Div: return divideUnsigned(build, Op::UDiv, a, b);
    case Opcode::UMod:
    case Opcode::U64Mod: return divideUnsigned(build, Op::URem, a, b);
    case Opcode::I64Div: return divideSigned(build, Op::UDiv, a, b);
    case Opcode::I64Mod: return divideSigned(build, Op::URem, a, b);
    case Opcode::IMin:
    case Opcode::I64Min: return build(Op::SMin, a, b);
    case Opcode::IMax:
    case Opcode::I64Max: return build(Op::SMax, a, b);
    case Opcode::UMin:
    case Opcode::U64Min: return build(Op::UMin, a, b);
    case Opcode::UMax:
    case Opcode::U64Max: return build(Op::UMax, a, b);
    case Opcode::ICarry: return asBit(build(Op::ULt, build(Op::IAdd, a, b), a));
    case Opcode::IBorrow: return asBit(build(Op::ULt, a, b));
    case Opcode::IEq:
    case Opcode::I64Eq: return test(Op::IEq);
    case Opcode::INe:
    case Opcode::I64Ne: return test(Op::INe);
    case Opcode::ILt:
    case Opcode::I64Lt: return test(Op::SLt);
    case Opcode::IGe:
    case Opcode::I64Ge: return test(Op::SGe);
    case Opcode::ULt:
    case Opcode::U64Lt: return test(Op::ULt);
    case Opcode::UGe:
    case Opcode::U64Ge: return test(Op::UGe);
    case Opcode::IAnd: return build(Op::And, a, b);
    case Opcode::IOr: return build(Op::Or, a, b);
    case Opcode::IXor: return build(Op::Xor, a, b);
    case Opcode::INot: return build.invert(a);
    case Opcode::IShl:
    case Opcode::I64Shl: return shift(Op::Shl);
    case Opcode::IShr:
    case Opcode::I64Shr: return shift(Op::AShr);
    case Opcode::UShr:
    case Opcode::U64Shr: return shift(Op::LShr);
    default: operation.unhandled();
  }
}

}  // namespace

Components lowerInteger(Context& context, const Operation& operation) {
  return operation.eachComponent([&](Value a, Value b, Value c, Value) {
    return lowerScalar(context.build, operation, a, b, c);
  });
}

Components lowerInteger64(Context& context, const Operation& operation) {
  Builder& build = context.build;
  return spread(build, lowerScalar(build, operation, operation.scalar(build, 0),
                                   operation.scalar(build, 1), nullptr));
}

}  // namespace ilium::lower
