// The types of array elements, as the command line names them: `float32x4`, `unorm8`.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "il/format.h"

namespace ilium::cli {

/// One channel of an element.
struct Scalar {
  il::Encoding encoding = il::Encoding::Float;
  unsigned bits = 32;

  unsigned bytes() const { return bits / 8; }
  std::string name() const;
  /// The value at `address`, as briefly as identifies it.
  std::string show(const std::byte* address) const;
  bool operator==(const Scalar&) const = default;
};

struct ElementType {
  Scalar scalar;
  unsigned channels = 1;

  unsigned bytes() const { return scalar.bytes() * channels; }
  std::string name() const;
  /// A 64-bit channel becomes two of 32 bits. Throws if no resource can have such elements.
  il::Format format() const;
};

/// A type as the user gave it, in which the channels may be left out.
struct TypeOption {
  Scalar scalar;
  std::optional<unsigned> channels;
};

TypeOption parseType(std::string_view text);

}  // namespace ilium::cli
