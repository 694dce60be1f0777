#include "devices/reference/arithmetic.h"

namespace ilium::devices::reference {
namespace {

uint32_t byteOf(uint32_t word, unsigned index) { return word >> (8 * index) & 0xFF; }

uint32_t unpacked(uint32_t word, unsigned index) {
  return std::bit_cast<uint32_t>(static_cast<float>(byteOf(word, index)));
}

uint32_t sumOfDifferences(uint32_t a, uint32_t b) {
  uint32_t sum = 0;
  for (unsigned k = 0; k < 4; ++k) {
    sum += std::max(byteOf(a, k), byteOf(b, k)) - std::min(byteOf(a, k), byteOf(b, k));
  }
  return sum;
}

uint32_t averageOfBytes(uint32_t a, uint32_t b, uint32_t c) {
  uint32_t result = 0;
  for (unsigned k = 0; k < 4; ++k) {
    result |= (byteOf(a, k) + byteOf(b, k) + (byteOf(c, k) & 1)) / 2 << (8 * k);
  }
  return result;
}

uint32_t reversed(uint32_t word) {
  uint32_t result = 0;
  for (unsigned bit = 0; bit < 32; ++bit) result = result << 1 | (word >> bit & 1);
  return result;
}

uint32_t leadingZeros(uint32_t word) { return word == 0 ? kAllOnes : std::countl_zero(word); }

uint32_t onWords(il::Opcode opcode, uint32_t a, uint32_t b, uint32_t c, uint32_t e) {
  using enum il::Opcode;
  const unsigned width = a & 31;
  const unsigned offset = b & 31;
  const uint32_t field = ((1U << width) - 1) << offset;
  const uint64_t joined = uint64_t{a} << 32 | b;
  switch (opcode) {
    case UBitExtract: return (c & field) >> offset;
    case IBitExtract: return width == 0 ? 0 : signExtend(c >> offset, std::min(width, 32 - offset));
    case UBitInsert: return (c << offset & field) | (e & ~field);
    case Bfm: return field;
    case Bfi: return (b & a) | (c & ~a);
    case CountBits: return std::popcount(a);
    case ReverseBits: return reversed(a);
    case FfbLo: return a == 0 ? kAllOnes : std::countr_zero(a);
    case FfbHi: return leadingZeros(a);
    case FfbShi: return leadingZeros((a & kSignBit) != 0 ? ~a : a);
    case BitAlign: return joined >> (c & 31);
    case ByteAlign: return joined >> (8 * (c & 3));
    case U4Lerp: return averageOfBytes(a, b, c);
    case Sad: return sumOfDifferences(a, b) + c;
    case SadHi: return (sumOfDifferences(a, b) << 16) + c;
    case Unpack0: return unpacked(a, 0);
    case Unpack1: return unpacked(a, 1);
    case Unpack2: return unpacked(a, 2);
    case Unpack3: return unpacked(a, 3);
    default: unhandled(opcode);
  }
}

Word sumOverComponents(const Vector& a, const Vector& b, Word sum) {
  for (unsigned k = 0; k < 4; ++k) {
    sum = {sum.bits + sumOfDifferences(a[k].bits, b[k].bits), sum.mark | a[k].mark | b[k].mark};
  }
  return sum;
}

Word packed(const Vector& a) {
  Word result;
  for (unsigned k = 0; k < 4; ++k) {
    const Float number = toFloat(a[k]);
    result.bits |= (toInteger<uint32_t>(number.value) & 0xFF) << (8 * k);
    result.mark = result.mark | number.mark;
  }
  return result;
}

}  // namespace

Vector computeBits(const il::Instruction& instruction, const Sources& sources) {
  using enum il::Opcode;
  if (instruction.opcode == FToU4) return broadcast(packed(sources[0]));
  if (instruction.opcode == Sad4) {
    return broadcast(sumOverComponents(sources[0], sources[1], sources[2][0]));
  }
  return componentByComponent(sources, [&](Word a, Word b, Word c, Word e) {
    return Word{onWords(instruction.opcode, a.bits, b.bits, c.bits, e.bits),
                a.mark | b.mark | c.mark | e.mark};
  });
}

}  // namespace ilium::devices::reference
