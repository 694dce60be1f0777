// One IL thread for each SIMD lane. The function loops over the vectors of one piece of Work, and
// takes each from one barrier to the next.
#include "codegen/llvm/cpu/simd.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include "codegen/llvm/cpu/lane_count.h"
#include "codegen/llvm/cpu/simd_arithmetic.h"
#include "codegen/llvm/cpu/simd_memory.h"
#include "codegen/llvm/cpu/suspension.h"
#include "codegen/llvm/cpu/ternary_logic.h"
#include "ir/patterns.h"
#include "support/error.h"

namespace ilium::codegen {
namespace {

using ir::Op;

class SimdEmitter : public Emitter {
 public:
  SimdEmitter(const ir::Kernel& kernel, const ArgumentLayout& layout, const Processor& processor,
              const VectorPlan& plan, LlvmBuilder& builder, Arithmetic& arithmetic,
              SimdTraits& traits)
      : Emitter(kernel, builder, arithmetic, &plan),
        layout_(layout),
        processor_(processor),
        traits_(traits),
        memory_(*this, processor,
                {[this](uint16_t buffer) { return baseOf(buffer); },
                 [this] {
                   return b.CreateIsNotNull(given(b.getInt32Ty(), offsetof(Work, streams)));
                 }}) {
    // Scratch holds the group's local memory, and then a frame for each vector.
    for (const ir::Buffer& buffer : kernel.buffers) {
      const bool isPrivate = buffer.space == ir::Space::Private;
      uint32_t& end = isPrivate ? frameBytes_ : localBytes_;
      offsets_.push_back(end);
      if (isPrivate || buffer.space == ir::Space::Local)
        end += llvm::alignTo(buffer.bytes * (isPrivate ? lanes : 1), 64);
    }
  }

  /// False if it would exceed kMaxReloads.
  bool emit(llvm::Module& module) {
    declare(module);
    llvm::BasicBlock* entry = b.GetInsertBlock();
    llvm::Value* firstThread = given(b.getInt32Ty(), offsetof(Work, first));
    llvm::Value* resumeAt = exchangeField(offsetof(Work, position));
    vote_ = exchangeField(offsetof(Work, vote));
    llvm::BasicBlock* dispatch = newBlock("vector");
    b.CreateBr(dispatch);

    b.SetInsertPoint(dispatch);
    thread_ = b.CreatePHI(b.getInt32Ty(), 2);
    thread_->addIncoming(firstThread, entry);
    auto* frameOffset = llvm::cast<llvm::Instruction>(
        b.CreateMul(b.CreateZExt(thread_, b.getInt64Ty()), b.getInt64(0)));
    frame_ = b.CreatePtrAdd(inScratch(localBytes_), frameOffset);
    llvm::Value* active = activeLanes();
    llvm::BasicBlock* start = newBlock("start");
    llvm::SwitchInst* choice = b.CreateSwitch(resumeAt, start);

    b.SetInsertPoint(start);
    emitBody(active);
    llvm::BasicBlock* next = newBlock("next_vector");
    b.CreateBr(next);
    b.SetInsertPoint(next);
    emitLatch(dispatch);
    // Barriers will lead to `next`, so it must stay even if the kernel has no end.
    if (!barriers_.empty()) choice->addCase(b.getInt32(0), next);
    promoteVariables();

    traits_.scratchBytes = localBytes_ + frameBytes_;
    if (barriers_.empty()) return true;
    const auto frameBytes = suspendAtBarriers(start, barriers_, frame_, frameBytes_, [&] {
      choice->removeCase(choice->case_begin());
      for (size_t number = 0; number < barriers_.size(); ++number) {
        barriers_[number].suspend->getTerminator()->setSuccessor(0, next);
        choice->addCase(barrierNumbers_[number], barriers_[number].resume);
      }
    });
    if (!frameBytes) return false;
    frameOffset->setOperand(1, b.getInt64(*frameBytes / lanes));
    traits_.scratchBytes =
        localBytes_ + *frameBytes * llvm::divideCeil(kernel.groupThreads(), lanes);
    return true;
  }

 private:
  void declare(llvm::Module& module) {
    function_ = llvm::Function::Create(
        llvm::FunctionType::get(b.getVoidTy(), {b.getPtrTy(), b.getPtrTy()}, false),
        llvm::Function::ExternalLinkage, kSimdEntryName, module);
    function_->addFnAttr(llvm::Attribute::NoUnwind);
    function_->addFnAttr("prefer-vector-width", "512");
    function_->addFnAttr("min-legal-vector-width", "512");
    function_->addFnAttr("probe-stack", "inline-asm");
    if (!traits_.keepsDenormals)
      function_->addFnAttr("denormal-fp-math", "preserve-sign,preserve-sign");
    for (unsigned number = 0; number < 2; ++number) {
      function_->addParamAttr(number, llvm::Attribute::NoAlias);
      function_->addDereferenceableParamAttr(number, number == 0 ? layout_.bytes : sizeof(Work));
      function_->addParamAttr(number,
                              llvm::Attribute::getWithAlignment(b.getContext(), llvm::Align(8)));
    }
    b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "entry", function_));
  }

  llvm::Value* field(size_t offset) {
    return b.CreateInBoundsPtrAdd(function_->getArg(1), b.getInt64(offset));
  }
  llvm::Value* given(llvm::Type* type, size_t offset) {
    return loadInvariant(type, field(offset), 4);
  }
  llvm::Value* argumentAt(llvm::Type* type, uint32_t offset) {
    return loadInvariant(type, b.CreateInBoundsPtrAdd(function_->getArg(0), b.getInt64(offset)), 4);
  }
  llvm::Value* inScratch(uint32_t offset) {
    return b.CreatePtrAdd(given(b.getPtrTy(), offsetof(Work, scratch)), b.getInt64(offset));
  }

  /// Reads a field that also carries a result, and clears it.
  llvm::Value* exchangeField(size_t offset) {
    llvm::Value* value = b.CreateLoad(b.getInt32Ty(), field(offset));
    b.CreateStore(b.getInt32(0), field(offset));
    return value;
  }

  llvm::Value* activeLanes() {
    if (!kernel.isPixel && kernel.groupThreads() % lanes == 0) return splat(b.getTrue());
    llvm::Value* left = b.CreateSub(given(b.getInt32Ty(), offsetof(Work, end)), thread_);
    return b.CreateICmpSLT(steps(b.getInt32Ty(), 1), splat(left));
  }

  llvm::Value* nextThread() { return b.CreateAdd(thread_, b.getInt32(lanes)); }
  llvm::Value* hasThread(llvm::Value* thread) {
    return b.CreateICmpULT(thread, given(b.getInt32Ty(), offsetof(Work, end)));
  }

  void emitLatch(llvm::BasicBlock* dispatch) {
    llvm::Value* following = nextThread();
    thread_->addIncoming(following, b.GetInsertBlock());
    llvm::BasicBlock* done = newBlock("done");
    b.CreateCondBr(hasThread(following), dispatch, done);
    b.SetInsertPoint(done);
    b.CreateRetVoid();
  }

  llvm::Value* baseOf(uint16_t number) {
    const ir::Buffer& buffer = kernel.buffers[number];
    switch (buffer.space) {
      case ir::Space::Global: return argumentAt(b.getPtrTy(), layout_.addresses.at(buffer.slot));
      case ir::Space::Local: return inScratch(offsets_[number]);
      case ir::Space::Private: return b.CreatePtrAdd(frame_, b.getInt64(offsets_[number]));
      default: return tableOf(buffer, 0);
    }
  }

  llvm::Value* emitLeaf(const ir::Node& leaf) override {
    if (leaf.op == Op::Argument)
      return argumentAt(b.getInt32Ty(), layout_.words.at(leaf.immediate));
    if (leaf.op == Op::LocalIndex || (leaf.op == Op::Position && leaf.immediate == 0))
      return thread_;
    return given(b.getInt32Ty(), offsetof(Work, coordinates) + leaf.immediate * 4);
  }

  void emitEffect(const ir::Node& node) override {
    switch (node.op) {
      case Op::Load: return memory_.load(node);
      case Op::Store: return memory_.store(node);
      case Op::Atomic: return memory_.atomic(node);
      case Op::Fence:  // A group runs on one thread of the host.
        b.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent,
                      node.immediate == ir::kWithinGroup ? llvm::SyncScope::SingleThread
                                                         : llvm::SyncScope::System);
        return;
      case Op::Clock:
        return define(&node, b.CreateIntrinsic(llvm::Intrinsic::readcyclecounter, {}, {}));
      default: return emitSuspension(node);
    }
  }

  // All the vectors that meet at a barrier run on this thread of the host, so the last one's fence
  // serves them all.
  void leaveFenceToLastVector() {
    llvm::BasicBlock* block = b.GetInsertBlock();
    if (block->empty() || !llvm::isa<llvm::FenceInst>(block->back())) return;
    llvm::Instruction* fence = &block->back();
    llvm::BasicBlock* last = newBlock("last_vector");
    llvm::BasicBlock* fenced = newBlock("fenced");
    b.CreateCondBr(hasThread(nextThread()), fenced, last);
    b.SetInsertPoint(last);
    fence->moveBefore(b.CreateBr(fenced));
    b.SetInsertPoint(fenced);
  }

  static Pause pauseFor(const ir::Node& node) {
    if (node.op == Op::Yield) return Pause::Yield;
    return node.scope() == ir::Scope::Wavefront ? Pause::WavefrontBarrier : Pause::GroupBarrier;
  }

  void emitSuspension(const ir::Node& node) {
    leaveFenceToLastVector();
    const Pause pause = pauseFor(node);
    traits_.hasWavefrontBarriers |= pause == Pause::WavefrontBarrier;
    traits_.yields |= pause == Pause::Yield;
    barrierNumbers_.push_back(
        b.getInt32(kPauses * barriers_.size() + static_cast<uint32_t>(pause)));
    b.CreateStore(barrierNumbers_.back(), field(offsetof(Work, position)));
    if (node.op == Op::Vote) {
      llvm::Value* votes = field(offsetof(Work, vote));
      llvm::Value* own = b.CreateZExt(any(both(mask(), vector(node.operands[0]))), b.getInt32Ty());
      b.CreateStore(b.CreateOr(own, b.CreateLoad(b.getInt32Ty(), votes)), votes);
    }
    barriers_.push_back({newBlock("suspend"), newBlock("resume")});
    for (llvm::BasicBlock* block : {barriers_.back().suspend, barriers_.back().resume}) {
      b.CreateBr(block);
      b.SetInsertPoint(block);
    }
    if (node.op == Op::Vote) define(&node, b.CreateIsNotNull(vote_));
  }

  void emitLoopCheck() override {
    if (stopped_ == nullptr) {
      stopped_ = newBlock("stopped");
      LlvmBuilder ending(stopped_);
      ending.CreateStore(b.getInt32(0), ending.CreatePtrAdd(function_->getArg(1),
                                                            b.getInt64(offsetof(Work, position))));
      ending.CreateRetVoid();
    }
    llvm::Value* stop =
        b.CreateLoad(b.getInt8Ty(), given(b.getPtrTy(), offsetof(Work, stop)), true);
    llvm::BasicBlock* running = newBlock("running");
    b.CreateCondBr(b.CreateIsNull(stop), running, stopped_,
                   llvm::MDBuilder(b.getContext()).createLikelyBranchWeights());
    b.SetInsertPoint(running);
  }

  bool hasMaskRegisters() const override { return processor_.hasMaskRegisters(); }

  const ArgumentLayout& layout_;
  const Processor& processor_;
  SimdTraits& traits_;
  SimdMemory memory_;
  std::vector<uint32_t> offsets_;  ///< Of each local buffer in scratch, or private one in a frame.
  uint32_t localBytes_ = 0;
  uint32_t frameBytes_ = 0;

  llvm::Function* function_ = nullptr;
  llvm::PHINode* thread_ = nullptr;
  llvm::Value* frame_ = nullptr;
  llvm::Value* vote_ = nullptr;
  llvm::BasicBlock* stopped_ = nullptr;
  std::vector<Suspension> barriers_;
  std::vector<llvm::ConstantInt*> barrierNumbers_;
};

// An exception would abandon LLVM's objects, so a refusal is a value until they are gone.
std::optional<SimdCode> generateWithinLimits(const ir::Kernel& kernel, const ArgumentLayout& layout,
                                             const Processor& processor, Output output) {
  SimdTraits traits{.lanes = chooseLaneCount(kernel, processor),
                    .keepsDenormals = ir::contains(*kernel.body, ir::usesDoubles)};
  const VectorPlan plan(kernel, traits.lanes, processor.vectorBytes());
  Backend backend(processor.triple, processor.name, processor.features);
  LlvmBuilder builder(backend.module().getContext());
  SimdArithmetic arithmetic(builder, processor, traits.keepsDenormals);
  if (!SimdEmitter(kernel, layout, processor, plan, builder, arithmetic, traits)
           .emit(backend.module()))
    return std::nullopt;
  if (processor.instructionSet == InstructionSet::Avx512)
    avoidMaskedTernaryLogic(*backend.module().getFunction(kSimdEntryName));
  return SimdCode{backend.finish(output), traits};
}

}  // namespace

SimdCode generateSimd(const ir::Kernel& kernel, const ArgumentLayout& layout,
                      const Processor& processor, Output output) {
  if (auto code = generateWithinLimits(kernel, layout, processor, output)) return std::move(*code);
  fail(ErrorKind::NotSupported,
       "the kernel exceeds the limit of {} values kept across barriers, counted at each barrier",
       kMaxReloads);
}

}  // namespace ilium::codegen
