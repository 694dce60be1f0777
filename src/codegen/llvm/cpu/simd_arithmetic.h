#pragma once

#include "codegen/llvm/arithmetic.h"
#include "codegen/llvm/cpu/processor.h"

namespace ilium::codegen {

class SimdArithmetic : public Arithmetic {
 public:
  /// One switch flushes floats and doubles alike, so a kernel with doubles flushes for itself.
  SimdArithmetic(LlvmBuilder& builder, const Processor& processor, bool keepsDenormals)
      : Arithmetic(builder), processor_(processor), keepsDenormals_(keepsDenormals) {}

  bool floatsKeepBits() const override { return true; }

 private:
  bool needsFlushing() const override { return keepsDenormals_; }
  bool hasFma() const override { return processor_.hasFma(); }
  llvm::Value* minimum(bool isMaximum, Operand x, Operand y) override;
  llvm::Value* toInteger(bool isSigned, llvm::Value* x) override;
  llvm::Value* approximate(ir::Op op, llvm::Value* x) override;

  /// The processor's rough 1 / sqrt(x), or null if it has none for this type.
  llvm::Value* estimateRsqrt(llvm::Value* x);

  const Processor& processor_;
  bool keepsDenormals_;
};

}  // namespace ilium::codegen
