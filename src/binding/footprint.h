// Which elements of a slot a thread touches.
#pragma once

#include <string>

#include "il/data_flow.h"

namespace ilium::binding {

enum class Reach : uint8_t {
  None,
  Own,         ///< Only its own element, or its own run of bytes
  Near,        ///< Around that, or within its group's part
  Transposed,  ///< The element at (y, x)
  Fixed,       ///< The same ones in every group
  Appended,    ///< Those at an index from an append counter
  Anywhere,
};

struct Footprint {
  Reach reach = Reach::None;

  /// Whether it follows the pixel's position, or vAbsTid in two dimensions.
  bool isPositional = false;
  bool includesOwn = false;
  bool ignoresY = false;
  bool isClamped = true;  ///< Every access is a sample.

  // Otherwise it follows a thread's number. These count bytes, or a formatted slot's elements.
  int64_t perThread = 0, perGroup = 0, perLocalId = 0;
  int64_t end = 0;        ///< Of what thread 0 touches.
  bool isFlat = false;    ///< The number runs over y and z too.
  bool isBounded = true;  ///< The strides and `end` account for all accesses.
  /// The most that a thread loads, if it does so outside loops and by its id in the group alone.
  int64_t loadedByLocalId = 0;

  /// In the order of the program. An access in a loop comes both first and last.
  il::ValueId firstStore = UINT32_MAX, lastLoad = 0;

  bool isLinear() const { return !isPositional && (reach == Reach::Own || reach == Reach::Near); }
  /// From one group to the next.
  uint64_t groupStride(const il::Extent& group) const {
    return perThread * group[0] * (isFlat ? group[1] * group[2] : 1) + perGroup;
  }
  std::string describe(bool isFormatted) const;
};

struct Footprints {
  std::vector<Footprint> slots;
  /// A pixel kernel that uses its position only to read its own elements, so that the shape of its
  /// arrays does not matter.
  bool isElementwise = false;
  /// It tells apart the rows of a domain, or the groups in y or z.
  bool usesY = false;
  /// A second group would only do what the first does.
  bool needsOneGroup = false;
};

Footprints footprintsOf(const il::Program& program, const il::Interface& interface,
                        const il::DataFlow& flow);

}  // namespace ilium::binding
