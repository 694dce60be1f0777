#include "codegen/llvm/simd/flushing_minimum.h"

#include <llvm/IR/IntrinsicsX86.h>

#include "codegen/llvm/simd/shuffles.h"

namespace ilium::codegen {
namespace {

/// Of one hardware vector.
class MinimumEmitter {
 public:
  MinimumEmitter(CodeBuilder& builder, bool isMaximum, const ir::Facts& x, const ir::Facts& y)
      : b(builder), isMaximum_(isMaximum), x_(x), y_(y) {}

  // `vrangeps` is all that is wanted, but gives a signalling NaN back, quieted, in place of the
  // other operand.
  llvm::Value* byRange(llvm::Value* x, llvm::Value* y) {
    return range(x_.asFloat.mayBeNaN ? range(x, x) : x, y_.asFloat.mayBeNaN ? range(y, y) : y);
  }

  // `minps` gives its second operand for a NaN and for two zeros, so both orders have all the
  // cases.
  llvm::Value* inBothOrders(llvm::Value* x, llvm::Value* y) {
    const bool zerosMayDiffer =
        x_.asFloat.mayBeZero() && y_.asFloat.mayBeZero() && (x_.min < 0 || y_.min < 0);
    llvm::Value* towardsY = choose(x, y);
    if (!zerosMayDiffer && !y_.asFloat.mayBeNaN) return towardsY;
    llvm::Value* towardsX = choose(y, x);
    if (!zerosMayDiffer && !x_.asFloat.mayBeNaN) return towardsX;
    const auto unlessNaN = [&](const ir::Facts& facts, llvm::Value* value, llvm::Value* own,
                               llvm::Value* other) {
      return facts.asFloat.mayBeNaN ? b.CreateSelect(b.CreateFCmpUNO(value, value), other, own)
                                    : own;
    };
    llvm::Value* first = unlessNaN(y_, y, towardsY, towardsX);
    if (!zerosMayDiffer) return first;
    // Of two NaNs both must be the same one, or their common bits could spell an infinity.
    llvm::Value* second = unlessNaN(x_, x, towardsX, first);
    llvm::Type* words = x->getType()->getWithNewType(b.getInt32Ty());
    return b.CreateBitCast(
        b.CreateBinOp(isMaximum_ ? llvm::Instruction::And : llvm::Instruction::Or,
                      b.CreateBitCast(first, words), b.CreateBitCast(second, words)),
        x->getType());
  }

 private:
  llvm::Value* choose(llvm::Value* x, llvm::Value* y) {
    using namespace llvm::Intrinsic;
    const ID narrow = isMaximum_ ? x86_sse_max_ps : x86_sse_min_ps;
    const ID wide = isMaximum_ ? x86_avx_max_ps_256 : x86_avx_min_ps_256;
    return b.CreateIntrinsic(lengthOf(x) == 4 ? narrow : wide, {}, {x, y});
  }

  llvm::Value* range(llvm::Value* x, llvm::Value* y) {
    using namespace llvm::Intrinsic;
    constexpr uint32_t kKeepsOwnSign = 4;
    constexpr uint32_t kCurrentRounding = 4;
    llvm::Value* operation = b.getInt32(kKeepsOwnSign | (isMaximum_ ? 1 : 0));
    if (lengthOf(x) == 16) {
      return b.CreateIntrinsic(
          x86_avx512_mask_range_ps_512, {},
          {x, y, operation, x, b.getInt16(0xFFFF), b.getInt32(kCurrentRounding)});
    }
    return b.CreateIntrinsic(
        lengthOf(x) == 4 ? x86_avx512_mask_range_ps_128 : x86_avx512_mask_range_ps_256, {},
        {x, y, operation, x, b.getInt8(0xFF)});
  }

  CodeBuilder& b;
  const bool isMaximum_;
  const ir::Facts& x_;
  const ir::Facts& y_;
};

}  // namespace

llvm::Value* emitFlushingMinimum(CodeBuilder& b, const SimdTarget& target, bool isMaximum,
                                 const Arithmetic::Operand& x, const Arithmetic::Operand& y) {
  llvm::Type* type = x.value->getType();
  if (target.instructionSet == InstructionSet::Neon || !type->isVectorTy() ||
      !type->getScalarType()->isFloatTy() || lengthOf(x.value) < 4)
    return nullptr;
  const unsigned length = std::min(lengthOf(x.value), target.nativeLanes());
  MinimumEmitter emitter(b, isMaximum, x.facts, y.facts);
  Vectors pieces = split(b, x.value, length);
  const Vectors others = split(b, y.value, length);
  for (size_t number = 0; number < pieces.size(); ++number) {
    pieces[number] = target.instructionSet == InstructionSet::Avx512
                         ? emitter.byRange(pieces[number], others[number])
                         : emitter.inBothOrders(pieces[number], others[number]);
  }
  return join(b, pieces);
}

}  // namespace ilium::codegen
