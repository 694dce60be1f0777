// The Emitter's control flow. A uniform construct becomes branches. A divergent one runs its
// regions in turn, each under the mask of the lanes that take it.
#include <llvm/IR/Dominators.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <algorithm>
#include <utility>

#include "codegen/llvm/emitter.h"
#include "codegen/llvm/failure.h"

namespace ilium::codegen {
namespace {

using ir::Op;

/// Whether running an arm for no lane costs less than a branch that is hard to predict.
bool isShort(const ir::Region& arm) {
  constexpr size_t kMaxOperations = 12;
  const auto isCheap = [](ir::Value node) {
    return node->op == Op::Exit || (node->has(ir::kPure) && !node->has(ir::kCostly));
  };
  return arm.size() + arm.back()->operands.size() <= kMaxOperations &&
         std::ranges::all_of(arm, isCheap);
}

/// Whether a node is `if (condition) { ...; jump away; }`, with no else.
bool isJump(const ir::Node& node) {
  return node.op == Op::If && node.results.empty() && node.regions[1].size() == 1 &&
         node.exits.size() == 1 && node.exits[0] == node.regions[1][0];
}

bool isCold(const ir::Region& arm) {
  const auto loop = std::ranges::find(arm, Op::Loop, &ir::Node::op);
  return loop != arm.end() && (*loop)->immediate == ir::kCold;
}

llvm::MDNode* oddsOf(LlvmBuilder& b, bool takenIsCold, bool otherIsCold) {
  if (takenIsCold == otherIsCold) return nullptr;
  llvm::MDBuilder weights(b.getContext());
  return takenIsCold ? weights.createUnlikelyBranchWeights() : weights.createLikelyBranchWeights();
}

bool holdsFloat(ir::Value member, unsigned depth = 3) {
  if (member->op != Op::Parameter && member->op != Op::Result) return member->has(ir::kWritesFloat);
  if (depth == 0) return false;
  const auto suppliesFloat = [&](ir::Value supplier) {
    return supplier != nullptr && holdsFloat(supplier->operands[member->immediate], depth - 1);
  };
  if (member->op == Op::Parameter) return suppliesFloat(member->owner->repeat());
  // It is only a guess, so a few exits will do.
  const std::span exits(member->owner->exits);
  return std::ranges::any_of(exits.first(std::min<size_t>(exits.size(), 4)), suppliesFloat);
}

}  // namespace

bool Emitter::isDivergent(const ir::Node& construct) const {
  return plan_ != nullptr && plan_->divergence.isDivergent(construct);
}

Emitter::Variable Emitter::newVariable(llvm::Type* type) {
  const bool widens = type->isVectorTy() && type->isIntOrIntVectorTy(1) && !hasMaskRegisters();
  variables_.push_back(stackSlot(widens ? vectorOf(b.getInt32Ty()) : type));
  return {variables_.back(), type};
}

Emitter::Variable Emitter::variableFor(const ir::Node& member) {
  llvm::Type* type = b.getIntNTy(ir::bitsOf(member.type));
  if (arithmetic.floatsKeepBits() && holdsFloat(&member)) {
    type = member.type == ir::Type::B64 ? b.getDoubleTy() : b.getFloatTy();
  }
  if (const ir::Bundle* bundle = bundleOf(&member)) {
    // Its first word holds the variable for all.
    if (bundle->words[0] != &member) return {};
    return newVariable(llvm::FixedVectorType::get(type, lanes * bundle->words.size()));
  }
  return newVariable(shapeOf(&member).isVarying() ? vectorOf(type) : type);
}

llvm::Value* Emitter::read(const Variable& variable) {
  llvm::Value* value = b.CreateLoad(variable.slot->getAllocatedType(), variable.slot);
  return value->getType() == variable.type ? value : b.CreateIsNeg(value);
}

void Emitter::write(const Variable& variable, llvm::Value* value) {
  llvm::Type* stored = variable.slot->getAllocatedType();
  b.CreateStore(stored == variable.type ? b.CreateBitCast(value, stored) : signsOf(value),
                variable.slot);
}

llvm::Value* Emitter::valueFor(const Variable& variable, ir::Value value) {
  return variable.type->isVectorTy() ? vector(value) : first(value);
}

void Emitter::promoteVariables() {
  llvm::Function& function = *b.GetInsertBlock()->getParent();
  const LlvmOwned<llvm::DominatorTree> dominators(new llvm::DominatorTree);
  dominators->recalculate(function);
  llvm::PromoteMemToReg(variables_, *dominators);
  llvm::EliminateUnreachableBlocks(function);
}

void Emitter::emitBody(llvm::Value* activeLanes) {
  mask_ = activeLanes;
  emitConstruct(*kernel.body, nullptr);
}

void Emitter::emitRegion(const ir::Region& region, llvm::BasicBlock* skip) {
  for (ir::Value node : region) {
    if (node->has(ir::kPure)) {
      emitPure(*node);
      limitBlockSize();
    } else if (isJump(*node) && shapeOf(node->operands[0]).isUniform()) {
      emitUniformJump(*node, skip);
    } else if (node->has(ir::kConstruct)) {
      emitConstruct(*node, skip);
    } else if (node->op == Op::Exit) {
      emitExit(*node, skip);
    } else if (node->op == Op::Repeat) {
      if (node->owner->immediate != ir::kQuick) emitLoopCheck();
      goRound(*node, constructs_.at(node->owner));
    } else {
      emitEffect(*node);
    }
  }
  if (b.GetInsertBlock()->getTerminator() == nullptr) b.CreateUnreachable();
}

// LLVM takes more than linear time over a long block. Taking the next one's address keeps LLVM from
// joining the two again.
void Emitter::limitBlockSize() {
  constexpr size_t kMaxOperations = 512;
  if (std::exchange(countedBlock_, b.GetInsertBlock()) != b.GetInsertBlock())
    operationsInBlock_ = 0;
  if (++operationsInBlock_ < kMaxOperations) return;
  llvm::BasicBlock* rest = newBlock("rest");
  llvm::BlockAddress::get(rest);
  b.CreateBr(rest);
  b.SetInsertPoint(rest);
}

void Emitter::skipIfEmpty(llvm::BasicBlock* skip, bool mostlySkips) {
  llvm::BasicBlock* active = newBlock("active");
  b.CreateCondBr(any(mask_), active, skip, oddsOf(b, mostlySkips, false));
  b.SetInsertPoint(active);
}

void Emitter::emitConstruct(const ir::Node& node, llvm::BasicBlock* skip) {
  Construct& construct = constructs_[&node];
  construct.after = newBlock("after");
  construct.loopDepth = loopDepth_;
  for (ir::Value result : node.results) {
    construct.results.push_back(variableFor(*result));
    if (isDivergent(node))
      write(construct.results.back(), llvm::Constant::getNullValue(construct.results.back().type));
  }
  const bool losesLanes = isDivergent(node) && plan_->divergence.isEscaped(node);
  if (losesLanes) {
    construct.arrived = newVariable(mask_->getType());
    write(construct.arrived, llvm::Constant::getNullValue(mask_->getType()));
  }

  llvm::Value* entering = mask_;
  if (node.op == Op::If) {
    emitIf(node, construct);
  } else if (node.op == Op::Loop) {
    emitLoop(node, construct);
  } else {
    emitRegion(node.regions[0], construct.after);
  }

  continueIn(construct.after);
  mask_ = losesLanes ? read(construct.arrived) : entering;
  for (ir::Value result : node.results) define(result, read(construct.results[result->immediate]));
  if (losesLanes) skipIfEmpty(skip);
  constructs_.erase(&node);
}

// All active lanes go or all stay, so even amid divergent control flow the mask does not change.
void Emitter::emitUniformJump(const ir::Node& node, llvm::BasicBlock* skip) {
  llvm::Value* entering = mask_;
  llvm::BasicBlock* go = newBlock("jump");
  llvm::BasicBlock* stay = newBlock("stay");
  b.CreateCondBr(first(node.operands[0]), go, stay);
  b.SetInsertPoint(go);
  emitRegion(node.regions[0], skip);
  continueIn(stay);
  mask_ = entering;
}

void Emitter::emitIf(const ir::Node& node, Construct& construct) {
  llvm::Value* entering = mask_;
  llvm::BasicBlock* second = newBlock("else");
  if (!isDivergent(node)) {
    llvm::BasicBlock* then = newBlock("then");
    b.CreateCondBr(first(node.operands[0]), then, second,
                   oddsOf(b, isCold(node.regions[0]), isCold(node.regions[1])));
    b.SetInsertPoint(then);
    emitRegion(node.regions[0], nullptr);
    continueIn(second);
    mask_ = entering;
    return emitRegion(node.regions[1], nullptr);
  }

  llvm::Value* taken = both(entering, vector(node.operands[0]));
  const auto emitArm = [&](size_t arm, llvm::BasicBlock* next) {
    mask_ = arm == 0 ? taken : without(entering, taken);
    if (!isShort(node.regions[arm])) skipIfEmpty(next, isCold(node.regions[arm]));
    emitRegion(node.regions[arm], next);
  };
  emitArm(0, second);
  continueIn(second);
  emitArm(1, construct.after);
}

void Emitter::emitLoop(const ir::Node& node, Construct& construct) {
  if (node.immediate == ir::kQuick) emitLoopCheck();
  construct.header = newBlock("loop");
  for (ir::Value parameter : node.parameters)
    construct.parameters.push_back(variableFor(*parameter));
  if (isDivergent(node)) construct.goingRound = newVariable(mask_->getType());
  goRound(node, construct);

  b.SetInsertPoint(construct.header);
  if (isDivergent(node)) mask_ = read(construct.goingRound);
  for (ir::Value parameter : node.parameters) {
    const Variable& variable = construct.parameters[parameter->immediate];
    if (variable.slot == nullptr) continue;
    const ir::Bundle* bundle = bundleOf(parameter);
    bundle != nullptr ? define(*bundle, read(variable)) : define(parameter, read(variable));
  }
  ++loopDepth_;
  emitRegion(node.regions[0], construct.after);
  --loopDepth_;
}

// Lanes that have left get junk in their parameters, and never look at them.
void Emitter::goRound(const ir::Node& supplier, const Construct& construct) {
  for (ir::Value parameter : supplier.suppliedParameters()) {
    const Variable& variable = construct.parameters[parameter->immediate];
    if (variable.slot == nullptr) continue;
    const ir::Bundle* bundle = bundleOf(parameter);
    write(variable, bundle != nullptr
                        ? elementsOf(bundle->suppliedBy(supplier))
                        : valueFor(variable, supplier.operands[parameter->immediate]));
  }
  if (construct.goingRound.slot != nullptr) write(construct.goingRound, mask_);
  b.CreateBr(construct.header);
}

void Emitter::emitExit(const ir::Node& exit, llvm::BasicBlock* skip) {
  Construct& target = constructs_.at(exit.owner);
  const bool isMasked = isDivergent(*exit.owner);
  // The first lanes to leave have nobody's results to spare.
  const bool sparesOthers = isMasked && (target.hasResults || loopDepth_ > target.loopDepth);
  target.hasResults = true;
  for (size_t number = 0; number < exit.operands.size(); ++number) {
    const Variable& result = target.results[number];
    llvm::Value* value = valueFor(result, exit.operands[number]);
    if (sparesOthers && result.type->isVectorTy()) {
      value =
          b.CreateSelect(mask_, arithmetic.asInteger(value), arithmetic.asInteger(read(result)));
    }
    write(result, value);
  }
  if (target.arrived.slot != nullptr)
    write(target.arrived, b.CreateOr(read(target.arrived), mask_));
  b.CreateBr(isMasked ? skip : target.after);
}

}  // namespace ilium::codegen
