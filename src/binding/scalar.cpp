#include "binding/scalar.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "support/error.h"

namespace ilium::binding {
namespace {

using il::Encoding;

double widenHalf(uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto mantissa = static_cast<double>(bits & 1023);
  double magnitude = std::ldexp(exponent == 0 ? 2 * mantissa : 1024 + mantissa, exponent - 25);
  if (exponent == 31) magnitude = mantissa == 0 ? INFINITY : NAN;
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

/// To nearest even.
uint16_t narrowToHalf(double value) {
  const unsigned sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return sign | 0x7E00;
  if (std::abs(value) >= 65520) return sign | 0x7C00;
  const int exponent = std::abs(value) < 0x1p-14 ? -14 : std::ilogb(value);
  const auto steps = static_cast<int>(std::nearbyint(std::ldexp(std::abs(value), 10 - exponent)));
  return sign | (((exponent + 14) << 10) + steps);
}

/// The integer that stands for 1 in a normalised type.
double scaleOf(Scalar type) {
  return std::ldexp(1, static_cast<int>(type.bits) - int{type.encoding == Encoding::Snorm}) - 1;
}

template <typename To, typename From>
bool convertOne(From value, To& result, Rounding rounding) {
  if constexpr (std::is_integral_v<From> && std::is_integral_v<To>) {
    result = static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number.
    return std::in_range<To>(value);
  } else if constexpr (std::is_integral_v<To>) {
    // The largest integer may round up as a float, but half of the one after it is exact.
    constexpr From kEnd = 2 * static_cast<From>((std::numeric_limits<To>::max() >> 1) + 1);
    if (!(value >= static_cast<From>(std::numeric_limits<To>::min()) && value < kEnd)) return false;
    result = static_cast<To>(value);
    return static_cast<From>(result) == value;
  } else if constexpr (std::is_integral_v<From>) {
    result = static_cast<To>(value);
    From back{};
    return rounding == Rounding::Any || (convertOne(result, back, rounding) && back == value);
  } else {
    result = static_cast<To>(value);
    if (rounding == Rounding::None) return result == value || std::isnan(value);
    return !std::isinf(result) || std::isinf(value);
  }
}

/// Calls `visit` with a value of the C++ type, if there is one.
template <bool WithNarrow, typename Visit>
bool visitNative(Scalar type, const Visit& visit) {
  const auto either = [&](auto withSign, auto without) {
    type.encoding == Encoding::Sint ? visit(withSign) : visit(without);
  };
  if (type.isFloat() && type.bits >= 32) {
    type.bits == 32 ? visit(float{}) : visit(double{});
    return true;
  }
  if (!type.isInteger()) return false;
  if (type.bits == 32) either(int32_t{}, uint32_t{});
  if (type.bits == 64) either(int64_t{}, uint64_t{});
  if constexpr (WithNarrow) {
    if (type.bits == 8) either(int8_t{}, uint8_t{});
    if (type.bits == 16) either(int16_t{}, uint16_t{});
  }
  return WithNarrow || type.bits >= 32;
}

template <typename From, typename To>
uint64_t convertNative(const std::byte* from, std::byte* to, uint64_t count, Rounding rounding) {
  for (uint64_t i = 0; i < count; ++i) {
    From value;
    To result{};
    std::memcpy(&value, from + i * sizeof value, sizeof value);
    if (!convertOne(value, result, rounding)) return i;
    if (to != nullptr) std::memcpy(to + i * sizeof result, &result, sizeof result);
  }
  return count;
}

}  // namespace

std::string Scalar::name() const {
  constexpr const char* kPrefixes[] = {"float", "unorm", "snorm", "uint", "int"};
  return isBool ? "bool" : fmt::format("{}{}", kPrefixes[static_cast<int>(encoding)], bits);
}

std::string Scalar::show(const std::byte* address) const {
  const Value value = loadValue(*this, address);
  const double* real = std::get_if<double>(&value);
  if (real == nullptr || bits == 64 || std::isnan(*real)) return showValue(value);
  return bits == 32 ? fmt::format("{}", static_cast<float>(*real)) : fmt::format("{:.5g}", *real);
}

std::string showValue(const Value& value) {
  const std::string text = std::visit([](auto number) { return fmt::format("{}", number); }, value);
  return text == "-nan" ? "nan" : text;  // That sign differs between devices.
}

Value loadValue(Scalar type, const std::byte* address) {
  uint64_t raw = 0;
  std::memcpy(&raw, address, type.bytes());
  const int64_t extended = static_cast<int64_t>(raw << (64 - type.bits)) >> (64 - type.bits);
  switch (type.encoding) {
    case Encoding::Uint: return raw;
    case Encoding::Sint: return extended;
    case Encoding::Unorm: return static_cast<double>(raw) / scaleOf(type);
    case Encoding::Snorm: return std::max(static_cast<double>(extended) / scaleOf(type), -1.0);
    case Encoding::Float: break;
  }
  if (type.bits == 16) return widenHalf(raw);
  return type.bits == 32 ? std::bit_cast<float>(static_cast<uint32_t>(raw))
                         : std::bit_cast<double>(raw);
}

bool storeValue(const Value& value, Scalar type, std::byte* address, Rounding rounding) {
  bool stored = false;
  const bool isNative = visitNative<true>(type, [&](auto result) {
    stored = std::visit([&](auto number) { return convertOne(number, result, rounding); }, value);
    if (stored) std::memcpy(address, &result, sizeof result);
  });
  if (isNative) return stored;

  const double real = std::visit([](auto number) { return static_cast<double>(number); }, value);
  int64_t raw = 0;
  if (type.isFloat()) {
    raw = narrowToHalf(real);
  } else if (!std::isnan(real)) {
    const double lowest = type.encoding == Encoding::Snorm ? -1 : 0;
    raw = std::llrint(static_cast<float>(std::clamp(real, lowest, 1.0) * scaleOf(type)));
  }
  std::memcpy(address, &raw, type.bytes());
  return true;
}

uint64_t convertValues(Scalar fromType, const std::byte* from, Scalar toType, std::byte* to,
                       uint64_t count, Rounding rounding) {
  if (rounding == Rounding::OfFloats && holdsEveryValue(toType, fromType)) rounding = Rounding::Any;
  std::optional<uint64_t> done;
  visitNative<true>(fromType, [&]<typename From>(From) {
    visitNative<false>(toType, [&]<typename To>(To) {
      done = convertNative<From, To>(from, to, count, rounding);
    });
  });
  if (done) return *done;
  for (uint64_t i = 0; i < count; ++i) {
    std::byte ignored[8];
    const Value value = loadValue(fromType, from + i * fromType.bytes());
    if (!storeValue(value, toType, to ? to + i * toType.bytes() : ignored, rounding)) return i;
  }
  return count;
}

bool holdsEveryValue(Scalar holder, Scalar of) {
  if (holder == of || of.isBool) return true;
  if (holder.isBool) return false;
  if (holder.isFloat()) return holder.bits > of.bits || (holder.bits == 64 && of.isInteger());
  if (!holder.isInteger() || !of.isInteger()) return false;
  return holder.bits > of.bits &&
         (holder.encoding == Encoding::Sint || of.encoding == Encoding::Uint);
}

std::string elementName(Scalar scalar, unsigned channels) {
  return channels == 1 ? scalar.name() : fmt::format("{}x{}", scalar.name(), channels);
}

il::Format formatOf(Scalar scalar, unsigned channels) {
  if (channels == 3 || channels * scalar.bytes() > 16) {
    fail(ErrorKind::InvalidArgument,
         "there is no resource of {}: an element has 1, 2 or 4 channels and at most 16 bytes",
         elementName(scalar, channels));
  }
  if (scalar.bits == 64) return il::Format::of(scalar.encoding, 32, 2 * channels);
  return il::Format::of(scalar.encoding, scalar.bits, channels);
}

}  // namespace ilium::binding
