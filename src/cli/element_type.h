// The types of array elements, as the command line names them: `float32x4`, `unorm8`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "binding/scalar.h"

namespace ilium::cli {

using binding::Scalar;

struct ElementType {
  Scalar scalar;
  unsigned channels = 1;

  unsigned bytes() const { return scalar.bytes() * channels; }
  std::string name() const { return elementName(scalar, channels); }
  il::Format format() const { return formatOf(scalar, channels); }
};

/// A type as the user gave it, in which the channels may be left out.
struct TypeOption {
  Scalar scalar;
  std::optional<unsigned> channels;
};

TypeOption parseType(std::string_view text);

}  // namespace ilium::cli
