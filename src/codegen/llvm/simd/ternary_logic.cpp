#include "codegen/llvm/simd/ternary_logic.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace ilium::codegen {
namespace {

llvm::Value* withoutCasts(llvm::Value* value) {
  while (auto* cast = llvm::dyn_cast<llvm::BitCastInst>(value)) value = cast->getOperand(0);
  return value;
}

bool mayMergeBits(llvm::Value* value) {
  auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(withoutCasts(value));
  if (operation == nullptr) return false;
  // LLVM turns a sum of disjoint fields into an or.
  if (operation->getOpcode() == llvm::Instruction::Add)
    return llvm::any_of(operation->operands(), [](llvm::Value* term) {
      const auto* field = llvm::dyn_cast<llvm::BinaryOperator>(term);
      return field != nullptr && field->isBitwiseLogicOp();
    });
  return operation->getOpcode() == llvm::Instruction::Or ||
         operation->getOpcode() == llvm::Instruction::Xor;
}

}  // namespace

void avoidMaskedTernaryLogic(llvm::Function& function) {
  for (llvm::Instruction& select : llvm::instructions(function)) {
    llvm::Type* type = select.getType();
    if (!llvm::isa<llvm::SelectInst>(select) || !type->isVectorTy() ||
        type->getScalarSizeInBits() < 32)
      continue;
    llvm::IRBuilder<> b(&select);
    llvm::Type* real =
        type->getWithNewType(type->getScalarSizeInBits() == 64 ? b.getDoubleTy() : b.getFloatTy());
    for (llvm::Use& arm : llvm::drop_begin(select.operands())) {
      // The fence emits no code, and no pattern reaches through it.
      if (mayMergeBits(arm))
        arm = b.CreateBitCast(b.CreateArithmeticFence(b.CreateBitCast(arm, real), real), type);
    }
  }
}

}  // namespace ilium::codegen
