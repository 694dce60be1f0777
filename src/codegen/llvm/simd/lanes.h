#pragma once

#include "codegen/llvm/simd/shuffles.h"
#include "codegen/llvm/simd/simd_target.h"

namespace ilium::codegen {

/// The SIMD lanes of a vector of threads: their types and their masks.
class SimdLanes {
 public:
  SimdLanes(CodeBuilder& builder, const SimdTarget& target, unsigned count)
      : count(count), b(builder), target_(target) {}

  llvm::Value* splat(llvm::Value* scalar) { return b.CreateVectorSplat(count, scalar); }
  llvm::Type* vectorOf(llvm::Type* type) const { return llvm::FixedVectorType::get(type, count); }
  /// 0, stride, 2 * stride and so on.
  llvm::Constant* steps(llvm::Type* integer, uint64_t stride) const;
  /// How many such words one hardware vector holds, but no more than all the lanes have.
  unsigned pieceLength(llvm::Type* word, unsigned wordsPerLane = 1) const;

  /// A bit for each lane, as an integer.
  llvm::Value* bitsOf(llvm::Value* mask);
  llvm::Value* any(llvm::Value* mask);
  llvm::Value* all(llvm::Value* mask) { return b.CreateIsNull(b.CreateNot(bitsOf(mask))); }
  llvm::Value* both(llvm::Value* x, llvm::Value* y);
  llvm::Value* without(llvm::Value* mask, llvm::Value* subset);

  /// Whether this is a type of mask that is best kept in the sign bits of words.
  bool isSignMask(llvm::Type* type) const;
  /// Words whose sign bits are the mask. Their other bits mean nothing.
  llvm::Value* signsOf(llvm::Value* mask);

  const unsigned count;
  /// The mask of the lanes that run the code at hand; never empty where an effect is emitted.
  llvm::Value* active = nullptr;

 private:
  CodeBuilder& b;
  const SimdTarget& target_;
};

}  // namespace ilium::codegen
