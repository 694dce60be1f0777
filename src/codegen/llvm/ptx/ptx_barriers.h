#pragma once

#include "codegen/llvm/arithmetic.h"
#include "ir/kernel.h"

namespace ilium::codegen {

constexpr unsigned kWarpSize = 32;

/// Emits barriers and votes. The two warps of a wavefront meet at a named barrier of their own.
class PtxBarriers {
 public:
  /// Whether a block has a named barrier for each wavefront of such a group, and one for the group.
  static bool serveEachWavefront(uint32_t groupThreads);

  PtxBarriers(const ir::Kernel& kernel, LlvmBuilder& builder);

  void meet(ir::Scope scope);
  /// Whether any thread of the scope passed true.
  llvm::Value* vote(ir::Scope scope, llvm::Value* own);

 private:
  bool isNamed(ir::Scope scope) const { return usesNames_ && scope == ir::Scope::Wavefront; }
  /// `own` is null for a plain barrier.
  llvm::Value* meetWavefront(llvm::Value* own);

  LlvmBuilder& b;
  const uint32_t threads_;  ///< In whole warps.
  bool usesNames_ = false;
  uint32_t firstName_ = 0;
};

}  // namespace ilium::codegen
