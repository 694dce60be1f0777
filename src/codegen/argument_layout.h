#pragma once

#include <cstdint>
#include <map>

#include "ir/kernel.h"

namespace ilium::codegen {

/// Where, in the one block of bytes that a kernel takes, the host puts each thing that it needs.
struct ArgumentLayout {
  /// Covers the buffers and arguments that the kernel really uses. A pixel kernel always gets the
  /// origin and size of its domain.
  static ArgumentLayout of(const ir::Kernel& kernel);

  std::map<uint16_t, uint32_t> addresses;  ///< From a slot to the offset of its 64-bit address.
  std::map<ir::Argument, uint32_t> words;  ///< To the offset of each.
  uint32_t bytes = 0;                      ///< A multiple of 8, and never 0.
};

}  // namespace ilium::codegen
