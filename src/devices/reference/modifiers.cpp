#include "devices/reference/arithmetic.h"

namespace ilium::devices::reference {
namespace {

Vector modifiedFloats(Vector value, const il::Source& source) {
  for (Word& word : value) {
    if (source.invert) word = toWord(Float{1} - toFloat(word));
    if (source.bias) word = toWord(toFloat(word) - Float{0.5F});
    if (source.timesTwo) word = toWord(toFloat(word) * Float{2});
    if (source.sign) word = toWord(signOf(toFloat(word)));
  }
  for (unsigned k = 0; k < source.divideByComponent; ++k) {
    const Float divisor = toFloat(value[source.divideByComponent]);
    value[k] = toWord(divide(toFloat(value[k]), divisor, il::ZeroOp::FloatMax));
  }
  for (unsigned k = 0; k < 4; ++k) {
    if (source.absolute) value[k].bits &= ~kSignBit;
    if (hasComponent(source.negate, k)) value[k].bits ^= kSignBit;
  }
  return value;
}

Vector modifiedIntegers(Vector value, const il::Source& source) {
  for (unsigned k = 0; k < 4; ++k) {
    if (source.absolute) value[k].bits &= ~kSignBit;
    if (hasComponent(source.negate, k)) value[k] = {0 - value[k].bits, value[k].mark | Mark{}};
  }
  return value;
}

}  // namespace

Vector modified(Vector value, const il::Source& source, il::Type type) {
  switch (type) {
    case il::Type::Double:
      if (source.absolute) value[1].bits &= ~kSignBit;
      if (hasComponent(source.negate, 1)) value[1].bits ^= kSignBit;
      return value;
    case il::Type::Int64:
      if (source.absolute) value[1].bits &= ~kSignBit;
      if (!hasComponent(source.negate, 0) && !hasComponent(source.negate, 1)) return value;
      return pairOf(0 - pairBits(value), value[0].mark | value[1].mark);
    case il::Type::Int:
    case il::Type::Bits: return modifiedIntegers(value, source);
    default: return modifiedFloats(value, source);
  }
}

Vector scaled(Vector value, const il::Suffixes& suffixes, il::Type type) {
  if (suffixes.scaleLog2 == 0 && !suffixes.saturate) return value;
  const float factor = std::ldexp(1.0F, suffixes.scaleLog2);
  if (type == il::Type::Double) {
    Double number = toDouble(value);
    number.value *= factor;
    return toVector(suffixes.saturate ? saturated(number) : number);
  }
  for (Word& word : value) {
    const Float number = toFloat(word) * Float{factor};
    word = toWord(suffixes.saturate ? saturated(number) : number);
  }
  return value;
}

}  // namespace ilium::devices::reference
