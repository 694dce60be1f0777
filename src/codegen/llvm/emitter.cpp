// The Emitter's values and helpers. Its control flow is in control_flow.cpp.
#include "codegen/llvm/emitter.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

#include "ir/patterns.h"

namespace ilium::codegen {

Emitter::Emitter(const ir::Kernel& kernel, LlvmBuilder& builder, Arithmetic& arithmetic,
                 const VectorPlan* plan)
    : kernel(kernel),
      b(builder),
      arithmetic(arithmetic),
      lanes(plan != nullptr ? plan->lanes : 1),
      plan_(plan),
      values_(kernel) {}

ir::Shape Emitter::shapeOf(ir::Value value) const {
  return plan_ != nullptr ? plan_->divergence.shapeOf(value) : ir::Shape{ir::Shape::Kind::Affine};
}

llvm::Value* Emitter::first(ir::Value value) {
  if (value->isConstant()) return b.getIntN(ir::bitsOf(value->type), value->immediate);
  return value->has(ir::kLeaf) ? emitLeaf(*value) : values_[value];
}

// LLVM broadcasts where the load is, and straight from memory only within one block.
llvm::Value* Emitter::loadedAfresh(llvm::Value* scalar) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(scalar);
  const bool isMovable = load != nullptr && load->hasMetadata(llvm::LLVMContext::MD_invariant_load);
  return isMovable ? b.Insert(load->clone()) : scalar;
}

llvm::Value* Emitter::vector(ir::Value value) {
  if (const ir::Bundle* bundle = bundleOf(value)) return wordOf(*bundle, value);
  const ir::Shape shape = shapeOf(value);
  if (shape.isVarying()) return values_[value];
  if (shape.isUniform()) return splat(loadedAfresh(first(value)));
  return b.CreateAdd(splat(firstInteger(value)), steps(b.getInt32Ty(), shape.stride));
}

// The sum lies in [0, 2^31). So the rest is exact as a signed word if the constant is positive, and
// as an unsigned one if it is negative.
llvm::Value* Emitter::wideCoordinate(ir::Value value) {
  const bool addsConstant = value->op == ir::Op::IAdd && value->operands[1]->isConstant();
  if (!addsConstant) return b.CreateSExt(firstInteger(value), b.getInt64Ty());
  const auto constant = static_cast<int32_t>(value->operands[1]->immediate);
  llvm::Value* rest =
      b.CreateIntCast(firstInteger(value->operands[0]), b.getInt64Ty(), constant >= 0);
  return b.CreateAdd(rest, b.getInt64(constant));
}

void Emitter::emitPure(const ir::Node& node) {
  if (const ir::Bundle* bundle = bundleOf(&node)) {
    if (bundle->last == &node) emitBundle(*bundle);
    return;
  }
  if (node.op == ir::Op::InAllLanes) {
    ir::Value test = node.operands[0];
    return define(&node, shapeOf(test).isUniform() ? first(test) : all(vector(test)));
  }
  const bool isVarying = shapeOf(&node).isVarying();
  llvm::SmallVector<Arithmetic::Operand, 3> operands;
  for (ir::Value operand : node.operands) {
    operands.push_back({isVarying ? vector(operand) : first(operand),
                        operand->type == ir::Type::B64 || ir::isFlushed(operand)});
  }
  values_[&node] = arithmetic.emit(node, operands);
}

llvm::Type* Emitter::wordType(const ir::Node& node) {
  ir::Value word = node.op == ir::Op::Load ? node.results[0] : node.data()[0];
  return b.getIntNTy(std::min(ir::bitsOf(word->type), node.access.elementBytes * 8U));
}

llvm::Constant* Emitter::steps(llvm::Type* integer, uint64_t stride) const {
  llvm::SmallVector<llvm::Constant*, 64> elements;
  for (unsigned lane = 0; lane < lanes; ++lane) {
    elements.push_back(llvm::ConstantInt::get(integer, lane * stride));
  }
  return llvm::ConstantVector::get(elements);
}

llvm::Value* Emitter::both(llvm::Value* x, llvm::Value* y) {
  const auto isTrue = [](llvm::Value* value) {
    const auto* constant = llvm::dyn_cast<llvm::Constant>(value);
    return constant != nullptr && constant->isAllOnesValue();
  };
  if (isTrue(x)) return y;
  if (isTrue(y)) return x;
  return isSignMask(x) ? b.CreateIsNeg(b.CreateAnd(signsOf(x), signsOf(y))) : b.CreateAnd(x, y);
}

// Of `mask & ~comparison`, LLVM would make a second comparison.
llvm::Value* Emitter::without(llvm::Value* mask, llvm::Value* subset) {
  return isSignMask(mask) ? b.CreateIsNeg(b.CreateXor(signsOf(mask), signsOf(subset)))
                          : b.CreateXor(mask, subset);
}

// LLVM would pack such booleans into bytes, to combine them or to keep them past a block's end.
bool Emitter::isSignMask(llvm::Value* value) const {
  return value->getType()->isVectorTy() && value->getType()->isIntOrIntVectorTy(1) &&
         !hasMaskRegisters();
}

llvm::Value* Emitter::signsOf(llvm::Value* mask) {
  namespace pattern = llvm::PatternMatch;
  llvm::Type* type = vectorOf(b.getInt32Ty());
  llvm::Value* inner = nullptr;
  if (match(mask, pattern::m_Not(pattern::m_Value(inner)))) return b.CreateNot(signsOf(inner));
  const bool isSignTest = match(
      mask,
      pattern::m_SpecificICmp(llvm::CmpInst::ICMP_SLT, pattern::m_Value(inner), pattern::m_Zero()));
  return isSignTest && inner->getType() == type ? inner : b.CreateSExt(mask, type);
}

llvm::Value* Emitter::any(llvm::Value* mask) {
  if (!isSignMask(mask) || llvm::isa<llvm::Constant>(mask)) return b.CreateIsNotNull(bitsOf(mask));
  const unsigned length = pieceLength(b.getInt32Ty());
  llvm::Value* merged = nullptr;
  for (llvm::Value* piece : split(b, signsOf(mask), length))
    merged = merged != nullptr ? b.CreateOr(merged, piece) : piece;
  return b.CreateIsNotNull(b.CreateBitCast(b.CreateIsNeg(merged), b.getIntNTy(length)));
}

llvm::BasicBlock* Emitter::newBlock(const char* name) {
  return llvm::BasicBlock::Create(b.getContext(), name, b.GetInsertBlock()->getParent());
}

llvm::AllocaInst* Emitter::stackSlot(llvm::Type* type, unsigned alignment) {
  llvm::BasicBlock& entry = b.GetInsertBlock()->getParent()->getEntryBlock();
  llvm::AllocaInst* slot = LlvmBuilder(&entry, entry.begin()).CreateAlloca(type);
  slot->setAlignment(llvm::Align(alignment));
  return slot;
}

llvm::Value* Emitter::loadInvariant(llvm::Type* type, llvm::Value* pointer, unsigned alignment) {
  llvm::LoadInst* load = b.CreateAlignedLoad(type, pointer, llvm::Align(alignment));
  load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(b.getContext(), {}));
  return load;
}

llvm::GlobalVariable* Emitter::tableOf(const ir::Buffer& buffer, unsigned addressSpace) {
  llvm::Module& module = *b.GetInsertBlock()->getModule();
  if (llvm::GlobalVariable* table = module.getNamedGlobal(buffer.name)) return table;
  llvm::Constant* words = llvm::ConstantDataArray::get(b.getContext(), buffer.words);
  auto* table = new llvm::GlobalVariable(module, words->getType(), true,
                                         llvm::GlobalValue::InternalLinkage, words, buffer.name,
                                         nullptr, llvm::GlobalValue::NotThreadLocal, addressSpace);
  table->setAlignment(llvm::Align(16));
  return table;
}

llvm::Value* Emitter::atomicUpdate(ir::AtomicOp op, llvm::Value* pointer,
                                   llvm::ArrayRef<llvm::Value*> data) {
  using Rmw = llvm::AtomicRMWInst;
  constexpr auto kOrder = llvm::AtomicOrdering::Monotonic;
  if (op == ir::AtomicOp::CompareExchange) {
    return b.CreateExtractValue(
        b.CreateAtomicCmpXchg(pointer, data[1], data[0], llvm::Align(4), kOrder, kOrder), 0);
  }
  constexpr Rmw::BinOp kOperations[] = {Rmw::Add, Rmw::Min, Rmw::Max, Rmw::UMin, Rmw::UMax,
                                        Rmw::And, Rmw::Or,  Rmw::Xor, Rmw::Xchg};
  return b.CreateAtomicRMW(kOperations[static_cast<size_t>(op)], pointer, data[0], llvm::Align(4),
                           kOrder);
}

// LLVM's builder does not fold this cast, and the branches on it would all be emitted.
llvm::Value* Emitter::bitsOf(llvm::Value* mask) {
  const auto* known = llvm::dyn_cast<llvm::Constant>(mask);
  if (known != nullptr && known->isAllOnesValue())
    return llvm::Constant::getAllOnesValue(b.getIntNTy(lanes));
  return b.CreateBitCast(mask, b.getIntNTy(lanes));
}

Emitter::Results Emitter::branch(llvm::Value* condition, Odds odds, Arm ifTrue, Arm ifFalse) {
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(condition)) {
    return known->isOne() ? ifTrue() : ifFalse();
  }
  std::array blocks = {newBlock("then"), newBlock("else")};
  llvm::BasicBlock* join = newBlock("join");
  b.CreateCondBr(
      condition, blocks[0], blocks[1],
      odds == Odds::Likely ? llvm::MDBuilder(b.getContext()).createLikelyBranchWeights() : nullptr);
  std::array<Results, 2> results;
  for (size_t arm = 0; arm < 2; ++arm) {
    b.SetInsertPoint(blocks[arm]);
    results[arm] = arm == 0 ? ifTrue() : ifFalse();
    blocks[arm] = b.GetInsertBlock();
    b.CreateBr(join);
  }
  continueIn(join);
  for (size_t number = 0; number < results[0].size(); ++number) {
    llvm::PHINode* phi = b.CreatePHI(results[0][number]->getType(), 2);
    for (size_t arm = 0; arm < 2; ++arm) phi->addIncoming(results[arm][number], blocks[arm]);
    results[0][number] = phi;
  }
  return results[0];
}

// Keeps blocks in program order, which the register allocator's live ranges follow.
void Emitter::continueIn(llvm::BasicBlock* block) {
  llvm::BasicBlock* last = &block->getParent()->back();
  if (block != last) block->moveAfter(last);
  b.SetInsertPoint(block);
}

}  // namespace ilium::codegen
