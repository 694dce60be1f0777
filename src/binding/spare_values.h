// What a kernel's values are in a spare thread: one of the last group that lies beyond the data,
// and reads zeros.
#pragma once

#include <span>

#include "binding/footprint.h"

namespace ilium::binding {

struct SpareValue {
  enum Source : uint8_t {
    kData = 1,       ///< What may lie beyond the end of an input
    kShared = 2,     ///< LDS, or a loop over the group's data: real values and zeros have met
    kGroupData = 4,  ///< Data that a loop reads from the group's part
    kPosition = 8,   ///< The thread's or the group's place in the grid
    kLength = 16,    ///< A constant word, or a resource's size
  };
  enum Knowledge : uint8_t { kPending, kExact, kNonZero, kUnknown };

  uint8_t sources = 0;  ///< What it is computed from.
  Knowledge knowledge = kPending;
  uint32_t bits = 0;

  bool has(unsigned any) const { return (sources & any) != 0; }
  bool isZero() const { return knowledge == kExact && bits == 0; }
  bool operator==(const SpareValue&) const = default;
};

/// Parallel to the flow's values. That of a Branch is nonzero if it is taken.
std::vector<SpareValue> spareValuesOf(const il::Program& program, const il::DataFlow& flow,
                                      std::span<const Footprint> slots);

/// Whether it loads what threads find by their number or position.
bool loadsData(const il::FlowValue& value, std::span<const Footprint> slots);

/// Whether an operand of zero leaves the other as it is.
bool ignoresZero(il::Opcode opcode);

}  // namespace ilium::binding
