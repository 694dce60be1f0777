#include "cli/element_type.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "support/error.h"

namespace ilium::cli {
namespace {

using il::Encoding;

constexpr Scalar kScalars[] = {
    {Encoding::Float, 16}, {Encoding::Float, 32}, {Encoding::Float, 64}, {Encoding::Sint, 8},
    {Encoding::Sint, 16},  {Encoding::Sint, 32},  {Encoding::Sint, 64},  {Encoding::Uint, 8},
    {Encoding::Uint, 16},  {Encoding::Uint, 32},  {Encoding::Uint, 64},  {Encoding::Unorm, 8},
    {Encoding::Unorm, 16}, {Encoding::Snorm, 8},  {Encoding::Snorm, 16},
};

float widenHalf(uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto mantissa = static_cast<float>(bits & 1023);
  float magnitude = std::ldexp(exponent == 0 ? 2 * mantissa : 1024 + mantissa, exponent - 25);
  if (exponent == 31) magnitude = mantissa == 0 ? INFINITY : NAN;
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

}  // namespace

std::string Scalar::name() const {
  constexpr const char* kPrefixes[] = {"float", "unorm", "snorm", "uint", "int"};
  return fmt::format("{}{}", kPrefixes[static_cast<int>(encoding)], bits);
}

std::string Scalar::show(const std::byte* address) const {
  uint64_t raw = 0;
  std::memcpy(&raw, address, bytes());
  const int64_t extended = static_cast<int64_t>(raw << (64 - bits)) >> (64 - bits);
  const double largest = std::ldexp(1, static_cast<int>(bits)) - 1;
  switch (encoding) {
    case Encoding::Uint: return fmt::format("{}", raw);
    case Encoding::Sint: return fmt::format("{}", extended);
    case Encoding::Unorm: return fmt::format("{:.5g}", static_cast<double>(raw) / largest);
    case Encoding::Snorm:
      return fmt::format("{:.5g}",
                         std::max(2 * static_cast<double>(extended) / (largest - 1), -1.0));
    case Encoding::Float: break;
  }
  std::string text;
  if (bits == 16) text = fmt::format("{:.5g}", widenHalf(raw));
  if (bits == 32) text = fmt::format("{}", std::bit_cast<float>(static_cast<uint32_t>(raw)));
  if (bits == 64) text = fmt::format("{}", std::bit_cast<double>(raw));
  return text == "-nan" ? "nan" : text;  // That sign differs between devices.
}

std::string ElementType::name() const {
  return channels == 1 ? scalar.name() : fmt::format("{}x{}", scalar.name(), channels);
}

il::Format ElementType::format() const {
  if (channels == 3 || bytes() > 16) {
    fail(ErrorKind::InvalidArgument,
         "there is no resource of {}: an element has 1, 2 or 4 channels and at most 16 bytes",
         name());
  }
  if (scalar.bits == 64) return il::Format::of(scalar.encoding, 32, 2 * channels);
  return il::Format::of(scalar.encoding, scalar.bits, channels);
}

TypeOption parseType(std::string_view text) {
  std::string names;
  for (const Scalar& scalar : kScalars) {
    if (text == scalar.name()) return {scalar};
    for (unsigned channels = 1; channels <= 4; ++channels) {
      if (text == fmt::format("{}x{}", scalar.name(), channels)) return {scalar, channels};
    }
    names += scalar.name() + ", ";
  }
  fail(ErrorKind::InvalidArgument,
       "unknown type '{}'; the types are {}each with an optional x1, x2 or x4", text, names);
}

}  // namespace ilium::cli
