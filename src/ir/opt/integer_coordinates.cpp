// Strength reduction of float coordinates. IL addresses textures with floats: a pixel's centre,
// floored, scaled and offset. While the values' ranges show that such arithmetic is exact, it is
// fixed-point arithmetic. So each float gets an integer twin, and a conversion back to an integer
// takes the twin. Twins that nothing takes are dead code.
//
//   ftos(floor(stof(x) + 0.5) * 2 + 1)   =>   x * 2 + 1
#include <cmath>
#include <cstdlib>

#include "ir/opt/passes.h"
#include "ir/patterns.h"
#include "ir/rewriter.h"

namespace ilium::ir {
namespace {

constexpr unsigned kMaxFractionBits = 16;
constexpr int64_t kExactLimit = int64_t{1} << 24;

/// A float that equals `numerator / 2^fractionBits`. The sign of a zero is not kept.
struct Fixed {
  Value numerator = nullptr;
  unsigned fractionBits = 0;

  explicit operator bool() const { return numerator != nullptr; }
};

Fixed ifExact(Value numerator, unsigned fractionBits) {
  const bool fits = numerator->facts.min >= -kExactLimit && numerator->facts.max <= kExactLimit;
  return fits && fractionBits <= kMaxFractionBits ? Fixed{numerator, fractionBits} : Fixed{};
}

int64_t magnitudeOf(const Fixed& value) {
  return std::max(-int64_t{value.numerator->facts.min}, int64_t{value.numerator->facts.max});
}

class CoordinateRewriter : public Rewriter {
 public:
  explicit CoordinateRewriter(const Kernel& kernel) : Rewriter(kernel), twins_(kernel) {}

 private:
  void rewrite(const Node& old) override {
    if (old.op == Op::FToS || old.op == Op::FToU) {
      if (Value integer = convert(old.op, twinOf(old.operands[0]))) return define(&old, integer);
    }
    copy(old);
    if (!old.has(kPure) || old.type != Type::B32) return;
    const Fixed twin = twins_[&old] = makeTwin(old);
    // `position * 0 + c` is a constant. The sum also settles the sign of a zero.
    if (twin && twin.numerator->isConstant() && old.op == Op::FAdd &&
        old.operands[1]->isConstant()) {
      const auto numerator = static_cast<float>(static_cast<int32_t>(twin.numerator->bits()));
      define(&old, build.f32(std::ldexp(numerator, -static_cast<int>(twin.fractionBits))));
    }
  }

  Fixed twinOf(Value old) {
    if (!old->isConstant()) return twins_[old];
    for (unsigned bits = 0; bits <= kMaxFractionBits; ++bits) {
      const double scaled = std::ldexp(double{old->asFloat()}, static_cast<int>(bits));
      if (std::abs(scaled) <= kExactLimit && scaled == std::floor(scaled)) {
        return {build.u32(static_cast<int32_t>(scaled)), bits};
      }
    }
    return {};
  }

  Value floor(const Fixed& value) {
    return build.with(Op::AShr, value.numerator, value.fractionBits);
  }

  Value truncate(const Fixed& value) {
    Value belowZero = build.with(Op::SLt, value.numerator, 0);
    Value bias = build.select(belowZero, build.u32((1U << value.fractionBits) - 1), build.u32(0));
    return floor({build(Op::IAdd, value.numerator, bias), value.fractionBits});
  }

  Value convert(Op op, const Fixed& value) {
    if (!value) return nullptr;
    return op == Op::FToS ? truncate(value) : build.with(Op::SMax, floor(value), 0);
  }

  Fixed makeTwin(const Node& old) {
    if (old.op == Op::SToF) return ifExact(mapped(old.operands[0]), 0);
    if (old.operands[0]->type != Type::B32 || old.operands[0]->has(kLeaf)) return {};
    const Fixed a = twins_[old.operands[0]];
    if (!a) return {};
    if (negatedFloat(&old) != nullptr) return {build.negateInteger(a.numerator), a.fractionBits};
    if (old.op == Op::Floor) return {floor(a), 0};
    if (old.op == Op::Trunc) return {truncate(a), 0};
    if (old.op != Op::FAdd && old.op != Op::FMul && old.op != Op::PlainMul) return {};

    const Fixed b = twinOf(old.operands[1]);
    if (!b) return {};
    // An integer that wrapped round could look small.
    if (old.op != Op::FAdd) {
      if (magnitudeOf(a) * magnitudeOf(b) > kExactLimit) return {};
      return ifExact(build(Op::IMul, a.numerator, b.numerator), a.fractionBits + b.fractionBits);
    }
    const unsigned bits = std::max(a.fractionBits, b.fractionBits);
    const auto overflows = [&](const Fixed& value) {
      return magnitudeOf(value) << (bits - value.fractionBits) > INT32_MAX / 2;
    };
    if (overflows(a) || overflows(b)) return {};
    const auto rescale = [&](const Fixed& value) {
      return build.with(Op::Shl, value.numerator, bits - value.fractionBits);
    };
    return ifExact(build(Op::IAdd, rescale(a), rescale(b)), bits);
  }

  NodeMap<Fixed> twins_;
};

}  // namespace

bool useIntegerCoordinates(Kernel& kernel, const Target& /*target*/) {
  kernel = CoordinateRewriter(kernel).run();
  return true;
}

}  // namespace ilium::ir
