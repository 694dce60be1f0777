#include "codegen/llvm/simd/lanes.h"

#include <llvm/IR/PatternMatch.h>

namespace ilium::codegen {

llvm::Constant* SimdLanes::steps(llvm::Type* integer, uint64_t stride) const {
  llvm::SmallVector<llvm::Constant*, 64> elements;
  for (unsigned lane = 0; lane < count; ++lane) {
    elements.push_back(llvm::ConstantInt::get(integer, lane * stride));
  }
  return llvm::ConstantVector::get(elements);
}

unsigned SimdLanes::pieceLength(llvm::Type* word, unsigned wordsPerLane) const {
  const unsigned bits = word->isIntOrIntVectorTy(1) ? 32 : word->getScalarSizeInBits();
  return std::min(count * wordsPerLane, target_.vectorBytes * 8 / bits);
}

// LLVM's builder does not fold this cast, and the branches on it would all be emitted.
llvm::Value* SimdLanes::bitsOf(llvm::Value* mask) {
  if (isAllTrue(mask)) return llvm::Constant::getAllOnesValue(b.getIntNTy(count));
  return b.CreateBitCast(mask, b.getIntNTy(count));
}

llvm::Value* SimdLanes::any(llvm::Value* mask) {
  if (!isSignMask(mask->getType()) || llvm::isa<llvm::Constant>(mask))
    return b.CreateIsNotNull(bitsOf(mask));
  const unsigned length = pieceLength(b.getInt32Ty());
  llvm::Value* merged = nullptr;
  for (llvm::Value* piece : split(b, signsOf(mask), length))
    merged = merged != nullptr ? b.CreateOr(merged, piece) : piece;
  return b.CreateIsNotNull(b.CreateBitCast(b.CreateIsNeg(merged), b.getIntNTy(length)));
}

// Of `mask & ~comparison`, LLVM would make a second comparison.
llvm::Value* SimdLanes::without(llvm::Value* mask, llvm::Value* subset) {
  return isSignMask(mask->getType()) ? b.CreateIsNeg(b.CreateXor(signsOf(mask), signsOf(subset)))
                                     : b.CreateXor(mask, subset);
}

llvm::Value* SimdLanes::signsOf(llvm::Value* mask) {
  namespace pattern = llvm::PatternMatch;
  llvm::Type* type = vectorOf(b.getInt32Ty());
  llvm::Value* inner = nullptr;
  if (match(mask, pattern::m_Not(pattern::m_Value(inner)))) return b.CreateNot(signsOf(inner));
  const bool isSignTest = match(
      mask,
      pattern::m_SpecificICmp(llvm::CmpInst::ICMP_SLT, pattern::m_Value(inner), pattern::m_Zero()));
  return isSignTest && inner->getType() == type ? inner : b.CreateSExt(mask, type);
}

llvm::Value* SimdLanes::both(llvm::Value* x, llvm::Value* y) {
  if (isAllTrue(x) || isAllTrue(y) || !isSignMask(x->getType())) return b.both(x, y);
  return b.CreateIsNeg(b.CreateAnd(signsOf(x), signsOf(y)));
}

// LLVM would pack such booleans into bytes, to combine them or to keep them past a block's end.
bool SimdLanes::isSignMask(llvm::Type* type) const {
  return type->isVectorTy() && type->isIntOrIntVectorTy(1) && !target_.hasMaskRegisters;
}

}  // namespace ilium::codegen
