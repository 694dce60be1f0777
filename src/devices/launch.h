#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "il/program.h"

namespace ilium::devices {

/// Neither edge of a domain may lie beyond this, nor may a grid have more groups in y or z.
constexpr uint32_t kMaxLaunchCoordinate = 65535;

/// The memory behind one slot.
struct Binding {
  std::byte* address = nullptr;  ///< In the device's address space; a multiple of 16.
  uint64_t bytes = 0;
  uint32_t width = 0;  ///< In elements of the slot's format, as are the next two; at least 1.
  uint32_t height = 0;
  uint32_t pitch = 0;
  std::span<const std::byte> hostCopy;  ///< Where SlotState::hostCopy is set.
};

/// An input v# at three corners of the domain.
struct InputCorners {
  std::array<float, 4> upperLeft, lowerLeft, lowerRight;
};

/// One run of a compiled kernel. It has at least one thread.
struct Launch {
  std::vector<Binding> bindings;  ///< Parallel to il::Interface::slots.
  /// Pixels in x and y from `origin`, or a compute kernel's groups in x, y and z.
  il::Extent size = {1, 1, 1};
  std::array<uint32_t, 2> origin = {};
  std::vector<InputCorners> corners;  ///< Eight, where Specialization::interpolatedInputs is set.
};

}  // namespace ilium::devices
