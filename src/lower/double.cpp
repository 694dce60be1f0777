#include "lower/families.h"
#include "lower/numbers.h"

namespace ilium::lower {
namespace {

using il::Opcode;

constexpr uint32_t kSign = 0x80000000;
constexpr uint32_t kSpecialExponent = 0x7FF;

Value exponentField(Builder& build, Value number) {
  return build.with(Op::And, build.with(Op::LShr, build(Op::High, number), 20), kSpecialExponent);
}

Value signedZero(Builder& build, Value number) {
  return build.with(Op::And, number, ir::signBitOf(ir::Type::B64));
}

Value flushDouble(Builder& build, Value number) {
  return build.select(build.with(Op::IEq, exponentField(build, number), 0),
                      signedZero(build, number), number);
}

Value withExponentField(Builder& build, Value number, Value field) {
  Value rest = build.with(Op::And, build(Op::High, number), kSign | 0x000FFFFF);
  return build(Op::Pack, build(Op::Low, number),
               build(Op::Or, rest, build.with(Op::Shl, field, 20)));
}

Lanes splitExponent(Builder& build, Value a) {
  Value field = exponentField(build, a);
  Value isTiny = build.with(Op::IEq, field, 0);
  Value isSpecial = build.with(Op::IEq, field, kSpecialExponent);
  Value notANumber = build.select(build(Op::FNe, a, a), build.with(Op::Or, a, uint64_t{1} << 51),
                                  build.constant(a->type, 0xFFF8000000000000));
  Value mantissa =
      build.select(isTiny, signedZero(build, a), withExponentField(build, a, build.u32(1022)));
  mantissa = build.select(isSpecial, notANumber, mantissa);
  Value exponent = build.select(isTiny, build.u32(0), build.with(Op::ISub, field, 1022));
  return {build.u32(0), build.select(isSpecial, build.u32(~0U), exponent), build(Op::Low, mantissa),
          build(Op::High, mantissa)};
}

// Works on the exponent field, since no one power of two covers the whole range.
Value scaleByPowerOfTwo(Builder& build, Value a, Value power) {
  constexpr int kLift = 64;  // Makes a denormal normal.
  Value isTiny = build.with(Op::IEq, exponentField(build, a), 0);
  Value normal = build.select(isTiny, build(Op::FMul, a, build.real(a->type, 0x1p64)), a);
  Value field = exponentField(build, normal);
  Value step =
      build.with(Op::SMin, build.with(Op::SMax, power, static_cast<uint32_t>(-4096)), 4096);
  Value target = build(Op::ISub, build(Op::IAdd, field, step),
                       build.select(isTiny, build.u32(kLift), build.u32(0)));

  Value zero = signedZero(build, a);
  Value infinity = withExponentField(build, zero, build.u32(kSpecialExponent));
  // Just below the normal range, a product may still round up into it.
  Value nearlyNormal = flushDouble(
      build,
      build(Op::FMul, withExponentField(build, normal, build.u32(1)), build.real(a->type, 0.5)));
  Value result = withExponentField(build, normal, target);
  result = build.select(build.with(Op::SGe, target, kSpecialExponent), infinity, result);
  result = build.select(build.with(Op::IEq, target, 0), nearlyNormal, result);
  result = build.select(build.with(Op::SLt, target, 0), zero, result);
  Value isUnchanged =
      build(Op::Or, build.with(Op::IEq, field, 0), build.with(Op::IEq, field, kSpecialExponent));
  return build.select(isUnchanged, a, result);
}

Value lowerScalar(Context& context, const Operation& operation, Value a, Value b, Value c) {
  Builder& build = context.build;
  const il::Suffixes& suffixes = operation.suffixes();
  const bool mayFuse = context.specialization.math == MathMode::Fast && !suffixes.precise;
  const auto fusable = [&](Op op) { return build.compute(op, {a, b}, mayFuse ? ir::kMayFuse : 0); };
  const auto test = [&](Op op) { return asMask(build, build(op, a, b)); };
  const auto reciprocal = [&](Value divisor) {
    return divide(build, suffixes.zeroOp, build.real(divisor->type, 1), divisor);
  };
  switch (operation.opcode()) {
    case Opcode::DAdd: return fusable(Op::FAdd);
    case Opcode::DMul: return fusable(Op::FMul);
    case Opcode::DDiv: return divide(build, suffixes.zeroOp, a, b);
    case Opcode::DMad: return build(Op::Fma, a, b, c);
    case Opcode::DEq: return test(Op::FEq);
    case Opcode::DNe: return test(Op::FNe);
    case Opcode::DLt: return test(Op::FLt);
    case Opcode::DGe: return test(Op::FGe);
    case Opcode::DMin: return build(Op::FMin, a, b);
    case Opcode::DMax: return build(Op::FMax, a, b);
    case Opcode::DFrac: return fraction(build, flushDouble(build, a));
    case Opcode::DLdexp: return scaleByPowerOfTwo(build, a, b);
    case Opcode::DToF: return build(Op::Narrow, a);
    case Opcode::FToD: return build(Op::Widen, a);
    case Opcode::DSqrt: return build(Op::Sqrt, a);
    case Opcode::DRcp: return reciprocal(a);
    case Opcode::DRsq: return reciprocal(build(Op::Sqrt, a));
    case Opcode::DMov: return a;
    case Opcode::DMovc: return build.select(build.with(Op::INe, a, 0), b, c);
    default: operation.unhandled();
  }
}

}  // namespace

Lanes lowerDouble(Context& context, const Operation& operation) {
  Builder& build = context.build;
  Value a = operation.scalar(build, 0);
  if (operation.opcode() == Opcode::DFrexp) return splitExponent(build, a);
  return spread(build, lowerScalar(context, operation, a, operation.scalar(build, 1),
                                   operation.scalar(build, 2)));
}

}  // namespace ilium::lower
