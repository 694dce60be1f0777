#pragma once

#include <functional>

#include "codegen/llvm/simd/access_patterns.h"
#include "codegen/llvm/simd/vector_values.h"

namespace ilium::codegen {

/// What all the classes that emit memory accesses work with.
struct SimdContext {
  const ir::Kernel& kernel;
  const SimdTarget& target;
  CodeBuilder& b;
  SimdLanes& lanes;
  VectorValues& values;
  AccessPatterns& patterns;
  // These two emit code at each call, so that no register holds their result in between.
  std::function<llvm::Value*(uint16_t buffer)> baseOf;
  std::function<llvm::Value*()> shouldStream;
};

}  // namespace ilium::codegen
