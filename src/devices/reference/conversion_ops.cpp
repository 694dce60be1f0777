#include "devices/reference/arithmetic.h"

namespace ilium::devices::reference {
namespace {

constexpr uint32_t kHalfSign = 0x8000;
constexpr uint32_t kHalfInfinity = 0x7C00;
constexpr uint32_t kHalfNan = 0x7E00;
constexpr int kHalfMantissaBits = 10;
constexpr int kHalfLeastExponent = -14;

Word toSigned(Float a) { return {static_cast<uint32_t>(toInteger<int32_t>(a.value)), a.mark}; }

}  // namespace

Word toHalf(Float number, Rounding rounding) {
  if (std::isnan(number.value)) return {kHalfNan, number.mark | kUnknown};
  const bool negative = std::signbit(number.value);
  const uint32_t sign = negative ? kHalfSign : 0;
  const double magnitude = std::abs(number.value);
  if (std::isinf(magnitude)) return {sign | kHalfInfinity, number.mark};

  // The encoding counts units in the last place, so a carry steps into the next exponent.
  const int exponent = std::max(std::ilogb(magnitude), kHalfLeastExponent);
  const double units = std::ldexp(magnitude, kHalfMantissaBits - exponent);
  const bool awayFromZero = rounding == (negative ? Rounding::Down : Rounding::Up);
  const bool nearest = rounding == Rounding::Nearest;
  const double whole =
      nearest ? std::nearbyint(units) : (awayFromZero ? std::ceil(units) : std::floor(units));
  const uint32_t bits =
      ((exponent - kHalfLeastExponent) << kHalfMantissaBits) + static_cast<uint32_t>(whole);
  const uint32_t limit = nearest || awayFromZero ? kHalfInfinity : kHalfInfinity - 1;
  return {sign | std::min(bits, limit), number.mark};
}

Word fromHalf(Word half) {
  const uint32_t bits = half.bits & (kHalfSign - 1);
  const auto field = static_cast<int>(bits >> kHalfMantissaBits);
  const uint32_t units = (bits & 0x3FF) | (field == 0 ? 0 : 0x400);
  float magnitude = std::ldexp(static_cast<float>(units),
                               std::max(field - 1, 0) + kHalfLeastExponent - kHalfMantissaBits);
  if (bits == kHalfInfinity) magnitude = std::numeric_limits<float>::infinity();
  if (bits > kHalfInfinity) magnitude = std::numeric_limits<float>::quiet_NaN();
  return toWord({(half.bits & kHalfSign) != 0 ? -magnitude : magnitude, half.mark | Mark{}});
}

Vector computeConversion(const il::Instruction& instruction, const Sources& sources) {
  using enum il::Opcode;
  return componentByComponent(sources, [&](Word a, Word, Word, Word) {
    const Float number = toFloat(a);
    switch (instruction.opcode) {
      case FToI: return toSigned(number);
      case FToU: return Word{toInteger<uint32_t>(number.value), number.mark};
      case FToIFloor: return toSigned(floorOf(number));
      case FToIRound: return toSigned(floorOf(number + Float{0.5F}));
      case IToF: return toWord(rounded(signExtend(a.bits, 32), a.mark | Mark{}));
      case UToF: return toWord(rounded(a.bits, a.mark | Mark{}));
      case FToHalf: return toHalf(number, Rounding::TowardZero);
      case FToHalfNearest: return toHalf(number, Rounding::Nearest);
      case FToHalfDown: return toHalf(number, Rounding::Down);
      case FToHalfUp: return toHalf(number, Rounding::Up);
      case HalfToF: return fromHalf(a);
      default: unhandled(instruction.opcode);
    }
  });
}

}  // namespace ilium::devices::reference
