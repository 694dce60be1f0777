// Conversion between registers and the formats of resources.
#include "devices/reference/invocation.h"

namespace ilium::devices::reference {
namespace {

uint32_t onesIn(unsigned bits) { return kAllOnes >> (32 - bits); }

Word decode(Word stored, il::Encoding encoding, unsigned bits) {
  using enum il::Encoding;
  if (bits == 32) return stored;
  const Mark mark = stored.mark | Mark{};
  const int32_t extended = signExtend(stored.bits, bits);
  switch (encoding) {
    case Unorm: return toWord(rounded(static_cast<double>(stored.bits) / onesIn(bits), mark));
    case Snorm:
      return toWord(
          rounded(std::max(static_cast<double>(extended) / onesIn(bits - 1), -1.0), mark));
    case Uint: return {stored.bits, mark};
    case Sint: return {static_cast<uint32_t>(extended), mark};
    default: return fromHalf(stored);
  }
}

Word quantize(Word value, float lowest, uint32_t steps) {
  const auto number = toFloat(value);
  const float clamped = std::isnan(number.value) ? 0 : std::clamp(number.value, lowest, 1.0F);
  const auto level = static_cast<int32_t>(std::nearbyint(clamped * static_cast<float>(steps)));
  return {static_cast<uint32_t>(level), number.mark};
}

/// Only the low `bits` of the result count.
Word encode(Word value, il::Encoding encoding, unsigned bits) {
  using enum il::Encoding;
  if (bits == 32) return value;
  const auto largest = static_cast<int32_t>(onesIn(bits - 1));
  switch (encoding) {
    case Unorm: return quantize(value, 0, onesIn(bits));
    case Snorm: return quantize(value, -1, largest);
    case Uint: return {std::min(value.bits, onesIn(bits)), value.mark | Mark{}};
    case Sint:
      return {static_cast<uint32_t>(std::clamp(signExtend(value.bits, 32), -largest - 1, largest)),
              value.mark | Mark{}};
    default: return toHalf(toFloat(value), Rounding::Nearest);
  }
}

}  // namespace

Texel texelAt(Region& region, il::Dimensions dimensions, const Vector& at,
              std::array<int64_t, 3> offset) {
  const int64_t x = signExtend(at[0].bits, 32) + offset[0];
  const int64_t y = signExtend(at[1].bits, 32) + offset[1];
  const int64_t width = region.binding.width;
  switch (dimensions) {
    case il::Dimensions::Buffer: return {region, x % width, x / width, 0, at[0].mark | Mark{}};
    case il::Dimensions::OneD: return {region, x, 0, 0, at[0].mark | Mark{}};
    case il::Dimensions::OneDArray:
      return {region, x, 0, signExtend(at[1].bits, 32), at[0].mark | at[1].mark};
    case il::Dimensions::TwoD: return {region, x, y, 0, at[0].mark | at[1].mark};
    default: {
      const int64_t step = dimensions == il::Dimensions::ThreeD ? offset[2] : 0;
      return {region, x, y, signExtend(at[2].bits, 32) + step,
              at[0].mark | at[1].mark | at[2].mark};
    }
  }
}

Vector Invocation::loadTexel(const Texel& texel, Components components) {
  using enum il::Encoding;
  const std::optional<Address> address = addressOf(texel, false);
  if (!address) return broadcast({0, texel.mark});
  const il::Format& format = texel.region.format;
  const bool integer = format.encoding == Uint || format.encoding == Sint;
  Vector value = broadcast({0, texel.mark});
  value[3].bits = integer ? 1 : kFloatOne;
  if (format.channels == 1 && components != 0) components = 1;
  for (unsigned k = 0; k < format.channels; ++k) {
    if (!hasComponent(components, k)) continue;
    const unsigned bits = format.bits[k], shift = format.firstBitOf(k);
    Word stored;
    if (format.isPacked()) {
      stored = load(*address, format.bytes());
      stored.bits = stored.bits >> shift & onesIn(bits);
    } else {
      stored = load(*address + shift / 8, bits / 8);
    }
    value[k] = decode(stored, format.encoding, bits);
  }
  return format.channels == 1 ? broadcast(value[0]) : value;
}

void Invocation::storeTexel(const Texel& texel, const Vector& value, Components components) {
  const std::optional<Address> address = addressOf(texel, true);
  if (!address) return;
  const il::Format& format = texel.region.format;
  Word packed;
  for (unsigned k = 0; k < format.channels; ++k) {
    const unsigned bits = format.bits[k], shift = format.firstBitOf(k);
    Word stored = encode(value[k], format.encoding, bits);
    if (!format.isPacked()) {
      if (hasComponent(components, k)) store(*address + shift / 8, stored, bits / 8);
      continue;
    }
    if (!hasComponent(components, k)) {
      stored = load(*address, format.bytes());
      stored.bits >>= shift;
    }
    packed = {packed.bits | (stored.bits & onesIn(bits)) << shift, packed.mark | stored.mark};
  }
  if (format.isPacked()) store(*address, packed, format.bytes());
}

}  // namespace ilium::devices::reference
