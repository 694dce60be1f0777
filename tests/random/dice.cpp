#include "random/dice.h"

#include <bit>

namespace ilium::random {

uint32_t Dice::floatBits() {
  const uint32_t kind = below(100);
  const uint32_t sign = bits() & 0x80000000;
  if (kind < 30) return std::bit_cast<uint32_t>(static_cast<float>(between(-16, 32)) / 2);
  if (kind < 80) {
    const uint32_t exponent = between(121, 135);
    return sign | exponent << 23 | bits() >> 9;
  }
  if (kind < 86) return bits();
  // Zero, denormals, the ends of the normals, infinity, NaNs, and the neighbours of 0.5, 1, the
  // last fraction, the integer limits and the half-float limits.
  return sign |
         pick<uint32_t>({0,          0,          0,          1,          0x007FFFFF, 0x00800000,
                         0x00FFFFFF, 0x7F7FFFFF, 0x7F800000, 0x7FC00000, 0x7F800001, 0x3EFFFFFF,
                         0x3F7FFFFF, 0x3F800000, 0x3F800001, 0x4AFFFFFF, 0x4B000001, 0x4B800000,
                         0x4EFFFFFF, 0x4F000000, 0x4F800000, 0x477FE000, 0x477FF000, 0x38800000,
                         0x33800000, 0x33000000, 0x437F8000});
}

uint32_t Dice::integerBits() {
  const uint32_t kind = below(100);
  if (kind < 40) return between(-4, 40);
  if (kind < 70) return bits();
  if (kind < 80) {
    const uint32_t power = 1U << below(32);
    return power - below(2);
  }
  return pick<uint32_t>({0, 0, 0, 1, 0xFFFFFFFF, 0xFFFFFFFF, 0x7FFFFFFF, 0x80000000, 0x80000001, 31,
                         32, 63, 64, 0x00800000, 0x00FFFFFF, 0x01000001, 0x7C00, 0x03FF,
                         0xFF00FF00});
}

uint64_t Dice::doubleBits() {
  const uint32_t kind = below(100);
  const uint64_t sign = engine_() & 1ULL << 63;
  if (kind < 25) return std::bit_cast<uint64_t>(between(-16, 32) / 2.0);
  if (kind < 80) {
    const uint64_t exponent = between(1015, 1031);
    return sign | exponent << 52 | engine_() >> 12;
  }
  if (kind < 86) return engine_();
  // As for floats, and the values at which a float overflows and becomes denormal.
  return sign | pick<uint64_t>({0, 0, 1, 0x000FFFFFFFFFFFFF, 0x0010000000000000, 0x7FEFFFFFFFFFFFFF,
                                0x7FF0000000000000, 0x7FF8000000000000, 0x3FEFFFFFFFFFFFFF,
                                0x3FF0000010000000, 0x4330000000000001, 0x47EFFFFFF0000000,
                                0x3810000000000000, 0x3800000000000000, 0x0008000000000000});
}

il::Bits4 Dice::element(Content content) {
  if (content == Content::Floats) return {floatBits(), floatBits(), floatBits(), floatBits()};
  if (content == Content::Integers)
    return {integerBits(), integerBits(), integerBits(), integerBits()};
  const uint64_t first = doubleBits(), second = doubleBits();
  return {static_cast<uint32_t>(first), static_cast<uint32_t>(first >> 32),
          static_cast<uint32_t>(second), static_cast<uint32_t>(second >> 32)};
}

}  // namespace ilium::random
