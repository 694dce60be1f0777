#pragma once

#include "ir/analysis/bundles.h"
#include "ir/analysis/divergence.h"

namespace ilium::codegen {

/// How a kernel runs as vectors of threads.
struct VectorPlan {
  VectorPlan(const ir::Kernel& kernel, unsigned lanes, unsigned vectorBytes)
      : lanes(lanes),
        vectorBytes(vectorBytes),
        divergence(ir::Divergence::inVector(kernel, lanes)),
        bundles(kernel, divergence) {}

  unsigned lanes;
  unsigned vectorBytes;  ///< Of the hardware's registers.
  ir::Divergence divergence;
  ir::Bundles bundles;
};

}  // namespace ilium::codegen
