#include "codegen/llvm/simd/masked_identities.h"

#include <bit>

#include "codegen/llvm/common/code_builder.h"

namespace ilium::codegen {
namespace {

bool mayBeSplatOf(llvm::Value* value, uint32_t bits, unsigned depth = 5) {
  if (const auto* constant = llvm::dyn_cast<llvm::Constant>(value)) {
    const llvm::Constant* word =
        value->getType()->isVectorTy() ? constant->getSplatValue() : constant;
    if (const auto* real = llvm::dyn_cast_or_null<llvm::ConstantFP>(word))
      return real->getValueAPF().bitcastToAPInt() == bits;
    const auto* integer = llvm::dyn_cast_or_null<llvm::ConstantInt>(word);
    return integer != nullptr && integer->getValue() == bits;
  }
  if (depth == 0) return false;
  const auto follow = [&](llvm::Value* next) { return mayBeSplatOf(next, bits, depth - 1); };
  if (auto* cast = llvm::dyn_cast<llvm::BitCastInst>(value)) return follow(cast->getOperand(0));
  if (auto* select = llvm::dyn_cast<llvm::SelectInst>(value))
    return follow(select->getTrueValue()) || follow(select->getFalseValue());
  // What masked control flow gives is still in a variable.
  auto* load = llvm::dyn_cast<llvm::LoadInst>(value);
  return load != nullptr && llvm::isa<llvm::AllocaInst>(load->getPointerOperand()) &&
         llvm::any_of(load->getPointerOperand()->users(), [&](llvm::User* user) {
           auto* store = llvm::dyn_cast<llvm::StoreInst>(user);
           return store != nullptr && follow(store->getValueOperand());
         });
}

}  // namespace

llvm::Value* hideChoiceOf(CodeBuilder& b, llvm::Value* operand, float identity) {
  auto* negation = llvm::dyn_cast<llvm::UnaryOperator>(operand);
  llvm::Value* chosen = negation != nullptr ? negation->getOperand(0) : operand;
  if (llvm::isa<llvm::Constant>(chosen) ||
      !mayBeSplatOf(chosen, std::bit_cast<uint32_t>(negation != nullptr ? -identity : identity)))
    return operand;
  // The fence emits no code, and no pattern reaches through it.
  chosen = b.CreateArithmeticFence(chosen, chosen->getType());
  return negation != nullptr ? b.CreateFNeg(chosen) : chosen;
}

}  // namespace ilium::codegen
