#include <numbers>

#include "lower/families.h"
#include "lower/numbers.h"

namespace ilium::lower {
namespace {

using il::Opcode;

Components splitLogarithm(Builder& build, Value a, Value logarithm) {
  // A normal, positive number gives its exponent and mantissa exactly.
  Value isNormal = build.with(Op::ULt, build.with(Op::ISub, a, 0x00800000), 0x7F000000);
  Value exponent = build(Op::SToF, build.with(Op::ISub, build.with(Op::LShr, a, 23), 127));
  Value mantissa = build(Op::Or, build.with(Op::And, a, 0x007FFFFF), build.f32(1));
  Value otherMantissa = build(Op::FDiv, a, build(Op::Exp2, logarithm));
  return {build.select(isNormal, exponent, logarithm),
          build.select(isNormal, mantissa, otherMantissa), logarithm, build.f32(1)};
}

Value power(Builder& build, Value base, Value exponent) {
  return build(Op::Exp2, build(Op::PlainMul, exponent, build(Op::Log2, base)));
}

Components lighting(Builder& build, const Components& a) {
  Value zero = build.f32(0);
  Value low = build.f32(-128);
  Value high = build.f32(128);
  Value exponent = build.select(build(Op::FLt, a[3], low), low,
                                build.select(build(Op::FLt, high, a[3]), high, a[3]));
  Value isLit = build(Op::FLt, zero, a[0]);
  Value shines = build(Op::And, isLit, build(Op::FLt, zero, a[1]));
  return {build.f32(1), build.select(isLit, a[0], zero),
          build.select(shines, power(build, a[1], exponent), zero), build.f32(1)};
}

Value lowerScalar(Builder& build, const Operation& operation, Value a, Value b) {
  const auto orAtZero = [&](Value result, bool isNegative) {
    return applyZeroOp(build, operation.suffixes().zeroOp, a, result, build.boolean(isNegative));
  };
  const auto times = [&](Value value, float factor) {
    return build(Op::FMul, value, build.f32(factor));
  };
  switch (operation.opcode()) {
    case Opcode::RcpVec: return build(Op::FDiv, build.f32(1), a);
    case Opcode::Rcp: return orAtZero(build(Op::FDiv, build.f32(1), a), false);
    case Opcode::SqrtVec:
    case Opcode::Sqrt: return build(Op::Sqrt, a);
    case Opcode::RsqVec: return build(Op::Rsqrt, a);
    case Opcode::Rsq: return orAtZero(build(Op::Rsqrt, a), false);
    case Opcode::ExpVec:
    case Opcode::Exp: return build(Op::Exp2, a);
    case Opcode::Exn: return build(Op::Exp2, times(a, std::numbers::log2e_v<float>));
    case Opcode::LogVec: return build(Op::Log2, a);
    case Opcode::Log:
    case Opcode::Logp: return orAtZero(build(Op::Log2, a), true);
    case Opcode::Ln: return orAtZero(times(build(Op::Log2, a), std::numbers::ln2_v<float>), true);
    case Opcode::Pow: return power(build, a, b);
    case Opcode::SinVec:
    case Opcode::Sin: return build(Op::Sin, a);
    case Opcode::CosVec:
    case Opcode::Cos: return build(Op::Cos, a);
    case Opcode::Tan: return build(Op::Tan, a);
    case Opcode::Asin: return build(Op::Asin, a);
    case Opcode::Acos: return build(Op::Acos, a);
    case Opcode::Atan: return build(Op::Atan, a);
    default: operation.unhandled();
  }
}

}  // namespace

Components lowerTranscendental(Context& context, const Operation& operation) {
  Builder& build = context.build;
  if (operation.info.result.shape == il::Shape::ComponentWise) {
    return operation.eachComponent(
        [&](Value a, Value b, Value, Value) { return lowerScalar(build, operation, a, b); });
  }
  Value a = operation.sources[0][3];
  switch (operation.opcode()) {
    case Opcode::Lit: return lighting(build, operation.sources[0]);
    case Opcode::DxSinCos:
    case Opcode::SinCos: return {build(Op::Cos, a), build(Op::Sin, a)};
    case Opcode::Expp: {
      // At a whole number every target's Exp2 is exact.
      Value whole = build(Op::Floor, a);
      return {build(Op::Exp2, whole), build.subtractFloat(a, whole), build(Op::Exp2, a),
              build.f32(1)};
    }
    case Opcode::Logp: return splitLogarithm(build, a, lowerScalar(build, operation, a, nullptr));
    default: return broadcast(lowerScalar(build, operation, a, operation.sources[1][3]));
  }
}

}  // namespace ilium::lower
