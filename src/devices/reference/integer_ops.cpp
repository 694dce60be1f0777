#include "devices/reference/arithmetic.h"

namespace ilium::devices::reference {
namespace {

constexpr uint64_t allOnesIf(bool condition) { return condition ? UINT64_MAX : 0; }

/// The operands are below 2^32, and only the low word of the result counts.
uint64_t onWords(il::Opcode opcode, uint64_t a, uint64_t b, uint64_t c) {
  using enum il::Opcode;
  const int64_t signedA = signExtend(a, 32);
  const int64_t signedB = signExtend(b, 32);
  const int64_t signedProduct24 = int64_t{signExtend(a, 24)} * signExtend(b, 24);
  const uint64_t product24 = (a & 0xFFFFFF) * (b & 0xFFFFFF);
  switch (opcode) {
    case IAdd: return a + b;
    case ISub: return a - b;
    case INegate: return 0 - a;
    case IMul:
    case UMul: return a * b;
    case IMad:
    case UMad: return a * b + c;
    case IMulHigh: return signedA * signedB >> 32;
    case UMulHigh: return a * b >> 32;
    case IMul24: return signedProduct24;
    case UMul24: return product24;
    case IMad24: return signedProduct24 + c;
    case UMad24: return product24 + c;
    case IMul24High: return signedProduct24 >> 32;
    case UMul24High: return product24 >> 32;
    case UDiv: return b == 0 ? kAllOnes : a / b;
    case UMod: return b == 0 ? kAllOnes : a % b;
    case IMin: return std::min(signedA, signedB);
    case IMax: return std::max(signedA, signedB);
    case UMin: return std::min(a, b);
    case UMax: return std::max(a, b);
    case ICarry: return (a + b) >> 32;
    case IBorrow: return a < b ? 1 : 0;
    case IEq: return allOnesIf(a == b);
    case INe: return allOnesIf(a != b);
    case ILt: return allOnesIf(signedA < signedB);
    case IGe: return allOnesIf(signedA >= signedB);
    case ULt: return allOnesIf(a < b);
    case UGe: return allOnesIf(a >= b);
    case IAnd: return a & b;
    case IOr: return a | b;
    case IXor: return a ^ b;
    case INot: return ~a;
    case IShl: return a << (b & 31);
    case IShr: return signedA >> (b & 31);
    case UShr: return a >> (b & 31);
    default: unhandled(opcode);
  }
}

uint64_t onPairs(il::Opcode opcode, uint64_t a, uint64_t b) {
  using enum il::Opcode;
  const auto signedA = static_cast<int64_t>(a);
  const auto signedB = static_cast<int64_t>(b);
  switch (opcode) {
    case I64Add: return a + b;
    case I64Sub: return a - b;
    case I64Negate: return 0 - a;
    case I64Mul:
    case U64Mul: return a * b;
    case I64Div:
      if (b == 0) return UINT64_MAX;
      return signedB == -1 ? 0 - a : signedA / signedB;
    case I64Mod:
      if (b == 0) return UINT64_MAX;
      return signedB == -1 ? 0 : signedA % signedB;
    case U64Div: return b == 0 ? UINT64_MAX : a / b;
    case U64Mod: return b == 0 ? UINT64_MAX : a % b;
    case I64Min: return std::min(signedA, signedB);
    case I64Max: return std::max(signedA, signedB);
    case U64Min: return std::min(a, b);
    case U64Max: return std::max(a, b);
    case I64Shl: return a << (b & 63);
    case I64Shr: return signedA >> (b & 63);
    case U64Shr: return a >> (b & 63);
    case I64Eq: return allOnesIf(a == b);
    case I64Ne: return allOnesIf(a != b);
    case I64Lt: return allOnesIf(signedA < signedB);
    case I64Ge: return allOnesIf(signedA >= signedB);
    case U64Lt: return allOnesIf(a < b);
    case U64Ge: return allOnesIf(a >= b);
    default: unhandled(opcode);
  }
}

bool isSurelyZero(Word word) { return word.bits == 0 && word.mark == Mark{}; }

}  // namespace

Vector computeInteger(const il::Instruction& instruction, const Sources& sources) {
  return componentByComponent(sources, [&](Word a, Word b, Word c, Word) {
    // Kernels mask away components that they never wrote.
    if (instruction.opcode == il::Opcode::IAnd && (isSurelyZero(a) || isSurelyZero(b)))
      return Word{};
    return Word{static_cast<uint32_t>(onWords(instruction.opcode, a.bits, b.bits, c.bits)),
                a.mark | b.mark | c.mark};
  });
}

Vector computeInteger64(const il::Instruction& instruction, const Sources& sources) {
  const Vector& a = sources[0];
  const Vector& b = sources[1];
  const bool bIsPair = il::infoOf(instruction.opcode).sources[1].type == il::Type::Int64;
  return pairOf(onPairs(instruction.opcode, pairBits(a), pairBits(b)),
                a[0].mark | a[1].mark | b[0].mark | (bIsPair ? b[1].mark : Mark{}));
}

}  // namespace ilium::devices::reference
