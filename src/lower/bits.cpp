// Bit fields and multimedia.
#include "lower/families.h"

namespace ilium::lower {
namespace {

using il::Opcode;

Value byteOf(Builder& build, Value word, unsigned byte) {
  return build.with(Op::And, build.with(Op::LShr, word, byte * 8), 0xFF);
}

Value lowOnes(Builder& build, Value width) {
  return build.with(Op::ISub, build(Op::Shl, build.u32(1), width), 1);
}

/// The bits of `ones` where `mask` is set, and of `zeros` elsewhere.
Value blend(Builder& build, Value mask, Value ones, Value zeros) {
  return build(Op::Xor, build(Op::And, build(Op::Xor, ones, zeros), mask), zeros);
}

Value extractSigned(Builder& build, Value width, Value offset, Value value) {
  Value spare = build.negateInteger(width);
  Value field = build(Op::AShr, build(Op::Shl, build(Op::AShr, value, offset), spare), spare);
  return build.select(build.with(Op::IEq, build.with(Op::And, width, 31), 0), build.u32(0), field);
}

Value findBit(Builder& build, Op count, Value value) {
  return build.select(build.with(Op::IEq, value, 0), build.u32(~0U), build(count, value));
}

Value averageBytes(Builder& build, Value a, Value b, Value roundUp) {
  Value differing = build(Op::Xor, a, b);
  Value halves = build.with(Op::And, build.with(Op::LShr, differing, 1), 0x7F7F7F7F);
  Value carries = build.with(Op::And, build(Op::And, differing, roundUp), 0x01010101);
  return build(Op::IAdd, build(Op::IAdd, build(Op::And, a, b), halves), carries);
}

Value sumOfDifferences(Builder& build, Value a, Value b) {
  Value sum = build.u32(0);
  for (unsigned byte = 0; byte < 4; ++byte) {
    Value x = byteOf(build, a, byte);
    Value y = byteOf(build, b, byte);
    sum = build(Op::IAdd, sum, build(Op::ISub, build(Op::UMax, x, y), build(Op::UMin, x, y)));
  }
  return sum;
}

Value lowerComponent(Builder& build, const Operation& operation, Value a, Value b, Value c,
                     Value e) {
  const auto fieldMask = [&] { return build(Op::Shl, lowOnes(build, a), b); };
  switch (operation.opcode()) {
    case Opcode::UBitExtract: return build(Op::And, build(Op::LShr, c, b), lowOnes(build, a));
    case Opcode::IBitExtract: return extractSigned(build, a, b, c);
    case Opcode::UBitInsert: return blend(build, fieldMask(), build(Op::Shl, c, b), e);
    case Opcode::Bfm: return fieldMask();
    case Opcode::Bfi: return blend(build, a, b, c);
    case Opcode::CountBits: return build(Op::PopCount, a);
    case Opcode::ReverseBits: return build(Op::BitReverse, a);
    case Opcode::FfbLo: return findBit(build, Op::TrailingZeros, a);
    case Opcode::FfbHi: return findBit(build, Op::LeadingZeros, a);
    case Opcode::FfbShi:
      return findBit(build, Op::LeadingZeros, build(Op::Xor, a, build.with(Op::AShr, a, 31)));
    case Opcode::BitAlign: return build(Op::FunnelShr, a, b, c);
    case Opcode::ByteAlign: return build(Op::FunnelShr, a, b, build.with(Op::Shl, c, 3));
    case Opcode::U4Lerp: return averageBytes(build, a, b, c);
    case Opcode::Sad: return build(Op::IAdd, sumOfDifferences(build, a, b), c);
    case Opcode::SadHi:
      return build(Op::IAdd, build.with(Op::Shl, sumOfDifferences(build, a, b), 16), c);
    case Opcode::Unpack0: return build(Op::SToF, byteOf(build, a, 0));
    case Opcode::Unpack1: return build(Op::SToF, byteOf(build, a, 1));
    case Opcode::Unpack2: return build(Op::SToF, byteOf(build, a, 2));
    case Opcode::Unpack3: return build(Op::SToF, byteOf(build, a, 3));
    default: operation.unhandled();
  }
}

}  // namespace

Components lowerBits(Context& context, const Operation& operation) {
  Builder& build = context.build;
  const auto& [a, b, c, e] = operation.sources;
  if (operation.opcode() == Opcode::Sad4) {
    Value sum = c[0];
    for (unsigned component = 0; component < 4; ++component) {
      sum = build(Op::IAdd, sum, sumOfDifferences(build, a[component], b[component]));
    }
    return broadcast(sum);
  }
  if (operation.opcode() == Opcode::FToU4) {
    Value packed = build.u32(0);
    for (unsigned component = 0; component < 4; ++component) {
      Value byte = byteOf(build, build(Op::FToU, a[component]), 0);
      packed = build(Op::Or, packed, build.with(Op::Shl, byte, component * 8));
    }
    return broadcast(packed);
  }
  return operation.eachComponent(
      [&](auto... sources) { return lowerComponent(build, operation, sources...); });
}

}  // namespace ilium::lower
