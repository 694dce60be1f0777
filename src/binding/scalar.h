// The types of the numbers in an array, and conversion between them by value.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <variant>

#include "il/format.h"

namespace ilium::binding {

/// One channel of an element.
struct Scalar {
  il::Encoding encoding = il::Encoding::Float;
  unsigned bits = 32;
  bool isBool = false;  ///< Otherwise like uint8.

  unsigned bytes() const { return bits / 8; }
  bool isFloat() const { return encoding == il::Encoding::Float; }
  bool isInteger() const {
    return encoding == il::Encoding::Uint || encoding == il::Encoding::Sint;
  }
  std::string name() const;
  /// The value at `address`, as briefly as identifies it.
  std::string show(const std::byte* address) const;
  bool operator==(const Scalar&) const = default;
};

constexpr Scalar kFloat32 = {il::Encoding::Float, 32}, kFloat64 = {il::Encoding::Float, 64},
                 kInt32 = {il::Encoding::Sint, 32}, kUint32 = {il::Encoding::Uint, 32};

/// The value of any scalar, exactly.
using Value = std::variant<double, int64_t, uint64_t>;

std::string showValue(const Value& value);

Value loadValue(Scalar type, const std::byte* address);

enum class Rounding : uint8_t {
  OfFloats,  ///< A float may round to a narrower one. An integer must survive.
  Any,       ///< An integer may round to a float too.
  None,
};

/// False if the type has no such value; `address` is then unchanged. A normalised type clamps.
bool storeValue(const Value& value, Scalar type, std::byte* address, Rounding rounding);

/// Returns how many values were converted before the first that the new type does not have. If `to`
/// is null, they are only tried.
uint64_t convertValues(Scalar fromType, const std::byte* from, Scalar toType, std::byte* to,
                       uint64_t count, Rounding rounding);

/// Whether NumPy calls the conversion safe.
bool holdsEveryValue(Scalar holder, Scalar of);

/// Of an element. A 64-bit channel becomes two of 32 bits. Throws if no resource can have it.
il::Format formatOf(Scalar scalar, unsigned channels);

/// As in `float32x4`.
std::string elementName(Scalar scalar, unsigned channels);

}  // namespace ilium::binding
