#pragma once

#include "codegen/llvm/common/code_builder.h"
#include "codegen/llvm/gpu/gpu_target.h"

namespace ilium::codegen {

/// Emits barriers and votes. The two warps of a wavefront meet at a named barrier of their own.
class PtxBarriers {
 public:
  PtxBarriers(const ir::Kernel& kernel, const GpuTarget& target, CodeBuilder& builder);

  void meet(ir::Scope scope);
  /// Whether any thread of the scope passed true.
  llvm::Value* vote(ir::Scope scope, llvm::Value* own);

 private:
  bool isNamed(ir::Scope scope) const { return usesNames_ && scope == ir::Scope::Wavefront; }
  /// `own` is null for a plain barrier.
  llvm::Value* meetWavefront(llvm::Value* own);

  const GpuTarget& target_;
  CodeBuilder& b;
  const uint32_t threads_;  ///< In whole warps.
  bool usesNames_ = false;
  uint32_t firstName_ = 0;
};

}  // namespace ilium::codegen
