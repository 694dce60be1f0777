#include "runtime/formats.h"
#include "support/text.h"

namespace ilium::runtime {
namespace {

using il::Format;

constexpr NamedFormat kFormats[] = {
    {"unorm_int8_1", Format::of(il::Encoding::Unorm, 8, 1)},
    {"unorm_int8_2", Format::of(il::Encoding::Unorm, 8, 2)},
    {"unorm_int8_4", Format::of(il::Encoding::Unorm, 8, 4)},
    {"unorm_int16_1", Format::of(il::Encoding::Unorm, 16, 1)},
    {"unorm_int16_2", Format::of(il::Encoding::Unorm, 16, 2)},
    {"unorm_int16_4", Format::of(il::Encoding::Unorm, 16, 4)},
    {"unorm_int32_4", Format::of(il::Encoding::Unorm, 32, 4)},
    {"snorm_int8_4", Format::of(il::Encoding::Snorm, 8, 4)},
    {"snorm_int16_1", Format::of(il::Encoding::Snorm, 16, 1)},
    {"snorm_int16_2", Format::of(il::Encoding::Snorm, 16, 2)},
    {"snorm_int16_4", Format::of(il::Encoding::Snorm, 16, 4)},
    {"float32_1", Format::of(il::Encoding::Float, 32, 1)},
    {"float32_2", Format::of(il::Encoding::Float, 32, 2)},
    {"float32_4", Format::of(il::Encoding::Float, 32, 4)},
    {"float64_1", Format::of(il::Encoding::Float, 32, 2)},
    {"float64_2", Format::of(il::Encoding::Float, 32, 4)},
    {"unorm_int32_1", Format::of(il::Encoding::Unorm, 32, 1)},
    {"unorm_int32_2", Format::of(il::Encoding::Unorm, 32, 2)},
    {"snorm_int8_1", Format::of(il::Encoding::Snorm, 8, 1)},
    {"snorm_int8_2", Format::of(il::Encoding::Snorm, 8, 2)},
    {"snorm_int32_1", Format::of(il::Encoding::Snorm, 32, 1)},
    {"snorm_int32_2", Format::of(il::Encoding::Snorm, 32, 2)},
    {"snorm_int32_4", Format::of(il::Encoding::Snorm, 32, 4)},
    {"unsigned_int8_1", Format::of(il::Encoding::Uint, 8, 1)},
    {"unsigned_int8_2", Format::of(il::Encoding::Uint, 8, 2)},
    {"unsigned_int8_4", Format::of(il::Encoding::Uint, 8, 4)},
    {"signed_int8_1", Format::of(il::Encoding::Sint, 8, 1)},
    {"signed_int8_2", Format::of(il::Encoding::Sint, 8, 2)},
    {"signed_int8_4", Format::of(il::Encoding::Sint, 8, 4)},
    {"unsigned_int16_1", Format::of(il::Encoding::Uint, 16, 1)},
    {"unsigned_int16_2", Format::of(il::Encoding::Uint, 16, 2)},
    {"unsigned_int16_4", Format::of(il::Encoding::Uint, 16, 4)},
    {"signed_int16_1", Format::of(il::Encoding::Sint, 16, 1)},
    {"signed_int16_2", Format::of(il::Encoding::Sint, 16, 2)},
    {"signed_int16_4", Format::of(il::Encoding::Sint, 16, 4)},
    {"unsigned_int32_1", Format::of(il::Encoding::Uint, 32, 1)},
    {"unsigned_int32_2", Format::of(il::Encoding::Uint, 32, 2)},
    {"unsigned_int32_4", Format::of(il::Encoding::Uint, 32, 4)},
    {"signed_int32_1", Format::of(il::Encoding::Sint, 32, 1)},
    {"signed_int32_2", Format::of(il::Encoding::Sint, 32, 2)},
    {"signed_int32_4", Format::of(il::Encoding::Sint, 32, 4)},
    {"unorm_short_565", {il::Encoding::Unorm, 3, {5, 6, 5, 0}}},
    {"unorm_short_555", {il::Encoding::Unorm, 3, {5, 5, 5, 0}}},
    {"unorm_int10_3", {il::Encoding::Unorm, 3, {10, 10, 10, 0}}},
    {"float16_1", Format::of(il::Encoding::Float, 16, 1)},
    {"float16_2", Format::of(il::Encoding::Float, 16, 2)},
    {"float16_4", Format::of(il::Encoding::Float, 16, 4)},
};

}  // namespace

std::span<const NamedFormat> calFormats() { return kFormats; }

std::optional<Format> findFormat(std::string_view name) {
  const std::string wanted = lowerCase(name);
  for (const NamedFormat& entry : kFormats) {
    if (wanted == entry.name) return entry.format;
  }
  return std::nullopt;
}

}  // namespace ilium::runtime
