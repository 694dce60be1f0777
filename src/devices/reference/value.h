// Values, and what the interpreter knows about them beyond their bits.
#pragma once

#include <array>
#include <cstdint>

#include "devices/reference/reference_device.h"

namespace ilium::devices::reference {

/// Where a thread read something that it had not written; see Invocation::noticed.
using Origin = uint32_t;
constexpr Origin kNoOrigin = 0;
/// Held by storage until its first write. A read turns it into a real origin.
constexpr Origin kNeverWritten = UINT32_MAX;

struct Mark {
  Certainty certainty = Certainty::Exact;
  Tolerance tolerance;
  Origin origin = kNoOrigin;

  bool isExact() const { return certainty == Certainty::Exact; }
  /// To anything but a copy, an approximate value is as good as unknown.
  bool isUnknown() const { return certainty >= Certainty::Approximate; }
  bool operator==(const Mark&) const = default;
};

constexpr Mark kUnknown = {Certainty::Unknown};
constexpr Mark kUnwritten = {.origin = kNeverWritten};

/// The mark of something computed from every bit of both operands.
constexpr Mark operator|(Mark a, Mark b) {
  const bool exact = a.certainty == Certainty::Exact && b.certainty == Certainty::Exact;
  return {.certainty = exact ? Certainty::Exact : Certainty::Unknown,
          .origin = a.origin != kNoOrigin ? a.origin : b.origin};
}

/// The mark of an operand to which one NaN is as good as another.
constexpr Mark ignoringPayload(Mark mark) {
  if (mark.certainty == Certainty::AnyNan) mark.certainty = Certainty::Exact;
  return mark | Mark{};
}

/// One component of a register.
struct Word {
  uint32_t bits = 0;
  Mark mark;

  /// The same bits, which also depend on something marked `other`.
  Word dependingOn(Mark other) const {
    if (other.certainty != Certainty::Exact) return {bits, mark | other};
    return {bits, {mark.certainty, mark.tolerance, (mark | other).origin}};
  }
};

using Vector = std::array<Word, 4>;
/// An instruction's sources, after swizzles and modifiers.
using Sources = std::array<Vector, 4>;

constexpr uint32_t kSignBit = 0x80000000;
constexpr uint32_t kFloatOne = 0x3F800000;
constexpr uint32_t kAllOnes = 0xFFFFFFFF;

/// A bit for each component, x lowest.
using Components = uint8_t;
constexpr Components kAllComponents = 0xF;
constexpr bool hasComponent(unsigned components, unsigned component) {
  return (components >> component & 1) != 0;
}

constexpr Vector broadcast(Word word) { return {word, word, word, word}; }
constexpr Word truth(bool value, Mark mark) { return {value ? kAllOnes : 0, mark}; }

/// The 64 bits in components x and y.
constexpr uint64_t pairBits(const Vector& v) { return uint64_t{v[1].bits} << 32 | v[0].bits; }

constexpr Vector pairOf(uint64_t bits, Mark mark) {
  const Word low = {static_cast<uint32_t>(bits), mark};
  const Word high = {static_cast<uint32_t>(bits >> 32), mark};
  return {low, high, low, high};
}

/// The low `width` bits of `value`, as a signed number.
constexpr int32_t signExtend(uint32_t value, unsigned width) {
  return static_cast<int32_t>(value << (32 - width)) >> (32 - width);
}

}  // namespace ilium::devices::reference
