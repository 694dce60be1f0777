#pragma once

#include "devices/cpu/cpu_binary.h"
#include "devices/launch.h"

namespace ilium::devices {

/// How a launch is divided into tasks. A task is a tile of pixels, or `width` groups in a row.
struct Tiling {
  static Tiling of(const CpuBinary& binary, const Launch& launch, unsigned workers);

  uint64_t width = 1;
  uint64_t height = 1;
  uint64_t across = 1;
  uint64_t tasks = 1;
  /// Tiles are numbered column by column, and each is best run by whoever ran the one above it.
  bool goesDown = false;
  std::vector<uint16_t> windowSlots;  ///< The inputs that are read through an ImageWindow.
  uint64_t windowHeight = 1;          ///< The rows of pixels that one serves before it moves down.
};

/// Saturates: the figure only guides the division of work.
uint64_t threadsIn(const CpuBinary& binary, const Launch& launch);

/// Gives `work` the coordinates of the group with this flat number.
void placeGroup(uint64_t group, const Launch& launch, codegen::Work& work);

/// The fewest threads that are worth a task of their own.
uint64_t threadsPerTask(const CpuBinary& binary);

}  // namespace ilium::devices
