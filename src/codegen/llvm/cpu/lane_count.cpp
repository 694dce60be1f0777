#include "codegen/llvm/cpu/lane_count.h"

#include <algorithm>
#include <cstdlib>

namespace ilium::codegen {

unsigned chooseLaneCount(const ir::Kernel& kernel, const Processor& processor) {
  if (const char* forced = std::getenv("ILIUM_X_LANES")) return std::atoi(forced);
  unsigned lanes = processor.vectorBytes() / 4;
  while (!kernel.isPixel && lanes > 4 && lanes / 2 >= kernel.groupThreads()) lanes /= 2;
  return lanes;
}

}  // namespace ilium::codegen
