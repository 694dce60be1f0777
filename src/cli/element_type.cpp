#include "cli/element_type.h"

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

}  // namespace

TypeOption parseType(std::string_view text) {
  if (text == "bytes") return {{Encoding::Uint, 8}};
  std::string names;
  for (const Scalar& scalar : kScalars) {
    if (text == scalar.name()) return {scalar};
    for (unsigned channels = 1; channels <= 4; ++channels) {
      if (text == fmt::format("{}x{}", scalar.name(), channels)) return {scalar, channels};
    }
    names += scalar.name() + ", ";
  }
  fail(ErrorKind::InvalidArgument,
       "unknown type '{}'; the types are {}each with an optional x1 to x4", text, names);
}

}  // namespace ilium::cli
