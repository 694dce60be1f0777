// CAL's resource formats.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "il/format.h"

namespace ilium::runtime {

struct NamedFormat {
  std::string_view name;  ///< CAL's, in lower case and without the prefix: `float32_4`.
  il::Format format;
};

/// Indexed by the value of CALformat.
std::span<const NamedFormat> calFormats();

/// The format with this name, in either case.
std::optional<il::Format> findFormat(std::string_view name);

/// Whether so many values of this size make one element, as the last axis of an array may.
constexpr bool makesAnElement(uint64_t values, uint64_t bitsEach) {
  return (values == 1 || values == 2 || values == 4) && values * bitsEach <= 128;
}

}  // namespace ilium::runtime
