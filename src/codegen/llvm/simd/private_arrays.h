#pragma once

#include "codegen/llvm/simd/scalarizer.h"

namespace ilium::codegen {

/// Emits accesses to each thread's own arrays. One word of all lanes lies together, so an index
/// that is the same for all lanes makes a plain vector access.
class PrivateArrays : SimdContext {
 public:
  PrivateArrays(const SimdContext& context, Scalarizer& scalarizer)
      : SimdContext(context), scalarizer_(scalarizer) {}

  /// A Load or a Store.
  void emit(const ir::Node& node);

 private:
  Scalarizer& scalarizer_;
};

}  // namespace ilium::codegen
