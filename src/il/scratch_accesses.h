// Which stores a load may read in the memory that only the kernel fills: x#, sr#, private UAVs, LDS
// and GDS. One array often holds values of several types, at different places or times.
#pragma once

#include <map>

#include "il/data_flow.h"

namespace ilium::il {

/// Addresses in different areas never meet.
struct ScratchArea {
  enum Kind : uint8_t { kIndexed, kShared, kPrivate, kLds, kThreadLds, kGds };
  Kind kind = kIndexed;
  uint32_t number = 0;
  unsigned component = 0;  ///< Of an x# or sr#.
  auto operator<=>(const ScratchArea&) const = default;
};

/// A load or store. Its address is `first * stride + second + offset`, of its address operands.
struct ScratchAccess {
  ValueId value = 0;
  uint32_t stride = 1, offset = 0;
  ValueId scopeEnd = UINT32_MAX;  ///< Every path to a later value before this one passes here.
};

using ScratchAccesses = std::map<ScratchArea, std::vector<ScratchAccess>>;

/// Adds to each load's operands the stores that it may read, and sets its Linkage.
void linkLoadsToStores(const Program& program, const ScratchAccesses& accesses, DataFlow& flow);

}  // namespace ilium::il
