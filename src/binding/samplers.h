#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "il/interface.h"

namespace ilium::binding {

using Samplers = std::array<il::Sampler, il::kSamplers>;

/// Applies words such as `linear,repeat` to the sampler of that number, or else to all. The first
/// way of wrapping is for both axes, and a second for y. Returns a bit for each sampler whose
/// wrapping the words name.
uint32_t setSampler(std::optional<uint32_t> number, std::string_view words, uint32_t inUse,
                    Samplers& samplers);

}  // namespace ilium::binding
