// The approximate opcodes use the C library's doubles, so they are far inside their error bounds.
#include "devices/reference/arithmetic.h"

namespace ilium::devices::reference {
namespace {

/// `exact` is the logarithm of `a`, in some base.
Float logarithm(Float a, double exact, il::ZeroOp zeroOp) {
  if (a.value != 0) return approximately(exact, a.mark);
  if (zeroOp == il::ZeroOp::Infinity) return {static_cast<float>(exact), a.mark};
  return {-std::numeric_limits<float>::max(), a.mark};
}

Float power(Float a, Float b) {
  const double log = std::log2(double{a.value});
  const double exponent = b.value == 0 || log == 0 ? 0 : b.value * log;
  return approximately(std::exp2(exponent), a.mark | b.mark);
}

Float function(il::Opcode opcode, Float a, Float b, il::ZeroOp zeroOp) {
  using enum il::Opcode;
  const double x = a.value;
  switch (opcode) {
    case RcpVec: return Float{1} / a;
    case Rcp: return divide({1}, a, zeroOp);
    case SqrtVec:
    case Sqrt: return squareRoot(a);
    case RsqVec: return reciprocalRoot(a, il::ZeroOp::Infinity);
    case Rsq: return reciprocalRoot(a, zeroOp);
    case ExpVec:
    case Exp: return approximately(std::exp2(x), a.mark);
    case Exn: return approximately(std::exp(x), a.mark);
    case LogVec: return logarithm(a, std::log2(x), il::ZeroOp::Infinity);
    case Log: return logarithm(a, std::log2(x), zeroOp);
    case Ln: return logarithm(a, std::log(x), zeroOp);
    case Pow: return power(a, b);
    case SinVec:
    case Sin: return approximately(std::sin(x), a.mark);
    case CosVec:
    case Cos: return approximately(std::cos(x), a.mark);
    case Tan: return approximately(std::tan(x), a.mark);
    case Asin: return approximately(std::asin(x), a.mark);
    case Acos: return approximately(std::acos(x), a.mark);
    case Atan: return approximately(std::atan(x), a.mark);
    default: unhandled(opcode);
  }
}

Vector logarithmParts(Float a, il::ZeroOp zeroOp) {
  using enum il::Opcode;
  const Float log = function(Log, a, {}, zeroOp);
  const bool exact = a.value > 0 && std::isfinite(a.value);
  const Mark mark = exact ? a.mark : a.mark | kUnknown;
  const float exponent = exact ? std::logb(a.value) : log.value;
  const auto mantissa = static_cast<float>(a.value / std::exp2(double{exponent}));
  return {toWord({exponent, mark}), toWord({mantissa, mark}), toWord(log), Word{kFloatOne}};
}

Vector lighting(Float diffuse, Float specular, Float exponent) {
  const bool lit = diffuse.value > 0;
  const Mark tested = lit ? diffuse.mark | specular.mark : diffuse.mark;
  Float shine = {0, tested};
  if (lit && specular.value > 0) {
    shine = power({specular.value, tested},
                  {std::clamp(exponent.value, -128.0F, 128.0F), exponent.mark});
  }
  return {Word{kFloatOne}, toWord({lit ? diffuse.value : 0, diffuse.mark}), toWord(shine),
          Word{kFloatOne}};
}

}  // namespace

Vector computeTranscendental(const il::Instruction& instruction, const Sources& sources) {
  using enum il::Opcode;
  const il::ZeroOp zeroOp = instruction.suffixes.zeroOp;
  const auto of = [&](il::Opcode opcode, Word a, Word b = {}) {
    return toWord(function(opcode, toFloat(a), toFloat(b), zeroOp));
  };
  if (il::infoOf(instruction.opcode).result.shape == il::Shape::ComponentWise) {
    return componentByComponent(
        sources, [&](Word a, Word, Word, Word) { return of(instruction.opcode, a); });
  }
  const Word w = sources[0][3];
  switch (instruction.opcode) {
    case Lit: return lighting(toFloat(sources[0][0]), toFloat(sources[0][1]), toFloat(w));
    case DxSinCos:
    case SinCos: return {of(Cos, w), of(Sin, w)};
    case Expp: {
      const Float whole = floorOf(toFloat(w));
      return {toWord(rounded(std::exp2(double{whole.value}), whole.mark)),
              toWord(toFloat(w) - whole), of(Exp, w), Word{kFloatOne}};
    }
    case Logp: return logarithmParts(toFloat(w), zeroOp);
    default: return broadcast(of(instruction.opcode, w, sources[1][3]));
  }
}

}  // namespace ilium::devices::reference
