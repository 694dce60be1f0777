// The last group of a grid runs whole, and what it reads beyond the data is zero. This finds where
// that would change a result.
#pragma once

#include <map>
#include <span>

#include "binding/footprint.h"

namespace ilium::binding {

/// Where an atomic's operands come from: some bytes of what one instruction loads.
struct DataSource {
  const il::Instruction* load = nullptr;
  uint32_t slot = 0;
  uint32_t offset = 0;  ///< Of the first byte, from the load's address.
  bool operator==(const DataSource&) const = default;
};

/// It points into its program.
struct SpareEffects {
  uint32_t line = 0;  ///< Of an instruction at which the zeros would matter.
  /// Threads neither share values nor wait for each other, so the spare ones may end at once.
  bool canEndEarly = false;
  /// If not empty, it is enough to skip these atomics where their source lies beyond the data.
  /// All the sources are in one slot.
  std::map<const il::Instruction*, DataSource> atomics;
};

/// Nothing if the zeros change no result, or the kernel compares its position with a length.
std::optional<SpareEffects> spareEffectsOf(const il::Program& program, const il::DataFlow& flow,
                                           std::span<const Footprint> slots);

}  // namespace ilium::binding
