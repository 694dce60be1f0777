// One IL thread for each GPU thread.
#include "codegen/llvm/ptx/ptx.h"

#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>

#include "codegen/llvm/emitter.h"
#include "codegen/llvm/ptx/ptx_arithmetic.h"
#include "codegen/llvm/ptx/ptx_barriers.h"
#include "ir/analysis/pressure.h"
#include "ir/patterns.h"

namespace ilium::codegen {
namespace {

using ir::Op;
namespace intrinsic = llvm::Intrinsic;

constexpr unsigned kGlobalSpace = 1;
constexpr unsigned kSharedSpace = 3;

uint32_t blockThreads(const ir::Kernel& kernel) {
  if (!kernel.isPixel) return kernel.groupThreads();
  const auto [width, height] =
      pixelBlock(ir::workloadOf(kernel), ir::kMaxPosition, ir::kMaxPosition);
  return width * height;
}

/// For a kernel with an unrolled loop. ptxas fills the registers that this leaves each thread with
/// loads for later turns, which pays only until too few warps remain to hide their latency.
uint32_t residentBlocks(const ir::Kernel& kernel) {
  constexpr uint32_t kRegisterFile = 65536;
  constexpr uint32_t kLeastRegisters = 128;
  constexpr uint32_t kForLoadsAndAddresses = 24;
  constexpr uint32_t kMostBlocks = 16;
  const uint32_t needed = ir::registerPressure(kernel, ir::Divergence::inGroup(kernel));
  const uint32_t registers = std::max(needed + kForLoadsAndAddresses, kLeastRegisters);
  const uint32_t threads = llvm::alignTo(blockThreads(kernel), kWarpSize);
  return std::clamp(kRegisterFile / (threads * registers), 1U, kMostBlocks);
}

class PtxEmitter : public Emitter {
 public:
  PtxEmitter(const ir::Kernel& kernel, const ArgumentLayout& layout, LlvmBuilder& builder,
             Arithmetic& arithmetic)
      : Emitter(kernel, builder, arithmetic), layout_(layout), barriers_(kernel, builder) {}

  void emit(llvm::Module& module) {
    declare(module);
    for (const ir::Buffer& buffer : kernel.buffers) bases_.push_back(baseOf(buffer));
    if (kernel.isPixel) leaveIfOutsideDomain();
    emitBody(nullptr);
    b.CreateRetVoid();
    promoteVariables();
  }

 private:
  void declare(llvm::Module& module) {
    function_ =
        llvm::Function::Create(llvm::FunctionType::get(b.getVoidTy(), {b.getPtrTy()}, false),
                               llvm::Function::ExternalLinkage, kPtxEntryName, module);
    function_->addParamAttr(
        0, llvm::Attribute::getWithByValType(
               b.getContext(), llvm::ArrayType::get(b.getInt64Ty(), layout_.bytes / 8)));
    function_->addParamAttr(0, llvm::Attribute::getWithAlignment(b.getContext(), llvm::Align(8)));
    function_->addFnAttr("denormal-fp-math-f32", "preserve-sign,preserve-sign");
    function_->setConvergent();
    const auto annotate = [&](const char* key, uint32_t value) {
      module.getOrInsertNamedMetadata("nvvm.annotations")
          ->addOperand(llvm::MDNode::get(
              b.getContext(),
              {llvm::ValueAsMetadata::get(function_), llvm::MDString::get(b.getContext(), key),
               llvm::ValueAsMetadata::get(b.getInt32(value))}));
    };
    annotate("kernel", 1);
    annotate("maxntidx", blockThreads(kernel));
    const auto isRemainder = [](const ir::Node& node) {
      return node.op == Op::Loop && node.immediate == ir::kCold;
    };
    if (ir::contains(*kernel.body, isRemainder)) annotate("minctasm", residentBlocks(kernel));
    b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "entry", function_));
  }

  llvm::Value* argumentAt(llvm::Type* type, uint32_t offset) {
    return b.CreateLoad(type,
                        b.CreateConstInBoundsGEP1_32(b.getInt8Ty(), function_->getArg(0), offset));
  }

  llvm::Value* argument(uint64_t encoded) {
    return argumentAt(b.getInt32Ty(), layout_.words.at(encoded));
  }

  llvm::Value* baseOf(const ir::Buffer& buffer) {
    llvm::Type* bytes = llvm::ArrayType::get(b.getInt8Ty(), buffer.bytes);
    switch (buffer.space) {
      case ir::Space::Private: return stackSlot(bytes, 16);
      case ir::Space::Table: return tableOf(buffer, kGlobalSpace);
      case ir::Space::Local: {
        auto* shared = new llvm::GlobalVariable(*function_->getParent(), bytes, false,
                                                llvm::GlobalValue::InternalLinkage,
                                                llvm::UndefValue::get(bytes), buffer.name, nullptr,
                                                llvm::GlobalValue::NotThreadLocal, kSharedSpace);
        shared->setAlignment(llvm::Align(16));
        return shared;
      }
      default: {
        const auto offset = layout_.addresses.find(buffer.slot);
        if (offset == layout_.addresses.end()) return nullptr;
        return b.CreateIntToPtr(argumentAt(b.getInt64Ty(), offset->second),
                                b.getPtrTy(kGlobalSpace));
      }
    }
  }

  llvm::Value* special(intrinsic::ID id) { return b.CreateIntrinsic(id, {}, {}); }

  llvm::Value* blockId(uint64_t axis) {
    constexpr intrinsic::ID kIds[] = {intrinsic::nvvm_read_ptx_sreg_ctaid_x,
                                      intrinsic::nvvm_read_ptx_sreg_ctaid_y,
                                      intrinsic::nvvm_read_ptx_sreg_ctaid_z};
    return special(kIds[axis]);
  }

  void leaveIfOutsideDomain() {
    using Kind = ir::Argument::Kind;
    llvm::Value* inside = b.getTrue();
    for (uint32_t axis = 0; axis < 2; ++axis) {
      llvm::Value* extent = special(axis == 0 ? intrinsic::nvvm_read_ptx_sreg_ntid_x
                                              : intrinsic::nvvm_read_ptx_sreg_ntid_y);
      llvm::Value* thread = special(axis == 0 ? intrinsic::nvvm_read_ptx_sreg_tid_x
                                              : intrinsic::nvvm_read_ptx_sreg_tid_y);
      llvm::Value* offset = b.CreateAdd(b.CreateMul(blockId(axis), extent), thread);
      inside = both(inside,
                    b.CreateICmpULT(offset, argument(ir::Argument{Kind::Size, 0, axis}.encode())));
      position_[axis] = b.CreateAdd(offset, argument(ir::Argument{Kind::Origin, 0, axis}.encode()));
    }
    llvm::BasicBlock* outside = newBlock("outside");
    llvm::BasicBlock* body = newBlock("body");
    b.CreateCondBr(inside, body, outside);
    LlvmBuilder(outside).CreateRetVoid();
    b.SetInsertPoint(body);
  }

  llvm::Value* emitLeaf(const ir::Node& leaf) override {
    switch (leaf.op) {
      case Op::Argument: return argument(leaf.immediate);
      case Op::Position: return position_.at(leaf.immediate);
      case Op::GroupId: return blockId(leaf.immediate);
      default: return special(intrinsic::nvvm_read_ptx_sreg_tid_x);
    }
  }

  void emitEffect(const ir::Node& node) override {
    switch (node.op) {
      case Op::Load: return emitLoad(node);
      case Op::Store: return emitStore(node);
      case Op::Atomic: return emitAtomic(node);
      case Op::Fence:
        special(node.immediate == ir::kWithinGroup ? intrinsic::nvvm_membar_cta
                                                   : intrinsic::nvvm_membar_gl);
        return;
      case Op::Yield: return;  // The hardware runs other warps unasked.
      case Op::Clock:
        return define(&node, special(node.immediate == ir::kNanoseconds
                                         ? intrinsic::nvvm_read_ptx_sreg_globaltimer
                                         : intrinsic::nvvm_read_ptx_sreg_clock64));
      default: return emitBarrier(node);
    }
  }

  /// Runs `access` on the element's pointer if it is in range; else gives a zero of type `result`.
  llvm::Value* withElement(const ir::Node& node, llvm::Type* result,
                           llvm::function_ref<llvm::Value*(llvm::Value*)> access) {
    const ir::Address address = node.address();
    llvm::Value* inRange = b.getTrue();
    const auto coordinate = [&](uint8_t axis, ir::Value value, ir::Value limit) {
      llvm::Value* index = firstInteger(value);
      if (node.access.boundsOn(axis) == ir::Bounds::Checked) {
        inRange = both(inRange, b.CreateICmpULT(index, firstInteger(limit)));
      } else if (node.access.boundsOn(axis) == ir::Bounds::Clamped) {
        if (value->facts.min < 0)
          index = b.CreateBinaryIntrinsic(intrinsic::smax, index, b.getInt32(0));
        index = b.CreateBinaryIntrinsic(intrinsic::umin, index,
                                        b.CreateSub(firstInteger(limit), b.getInt32(1)));
      }
      return index;
    };
    // 32-bit arithmetic is cheaper, unless a loop can turn it into a pointer that moves.
    const bool isWalked = (node.access.provenAxes &
                           (ir::isLinear(address) ? ir::kAxisX : ir::kAxisX | ir::kAxisY)) != 0 &&
                          isInLoop() && kernel.bufferOf(node).space == ir::Space::Global;
    llvm::Type* offsetType =
        kernel.bufferOf(node).large || isWalked ? b.getInt64Ty() : b.getInt32Ty();
    const auto index = [&](uint8_t axis, ir::Value value, ir::Value limit) {
      if (isWalked && node.access.boundsOn(axis) == ir::Bounds::Proven)
        return wideCoordinate(value);
      return b.CreateZExt(coordinate(axis, value, limit), offsetType);
    };
    llvm::Value* element = index(ir::kAxisX, address.x, address.width);
    if (!ir::isLinear(address)) {
      llvm::Value* row = index(ir::kAxisY, address.y, address.height);
      element = b.CreateAdd(b.CreateMul(row, b.CreateZExt(firstInteger(address.pitch), offsetType)),
                            element);
    }
    llvm::Type* elementType = llvm::ArrayType::get(b.getInt8Ty(), node.access.elementBytes);
    const Results results = branch(
        inRange, Odds::Likely,
        [&] {
          llvm::Value* value = access(b.CreateInBoundsGEP(elementType, bases_[node.access.buffer],
                                                          b.CreateZExt(element, b.getInt64Ty())));
          return result != nullptr ? Results{value} : Results{};
        },
        [&] {
          return result != nullptr ? Results{llvm::Constant::getNullValue(result)} : Results{};
        });
    return result != nullptr ? results[0] : nullptr;
  }

  void emitLoad(const ir::Node& node) {
    // The narrowest aligned run of words that holds all that are needed.
    const unsigned highest = std::bit_width(unsigned{node.access.wordMask}) - 1;
    const unsigned count = 1U << std::bit_width(highest ^ std::countr_zero(node.access.wordMask));
    const unsigned start = highest / count * count;
    llvm::Type* word = wordType(node);
    llvm::Type* run = count == 1 ? word : llvm::FixedVectorType::get(word, count);
    const unsigned bytes = count * word->getIntegerBitWidth() / 8;
    llvm::Value* loaded = withElement(node, run, [&](llvm::Value* pointer) -> llvm::Value* {
      pointer = b.CreateConstInBoundsGEP1_32(word, pointer, start);
      if (kernel.bufferOf(node).readOnly) return loadInvariant(run, pointer, bytes);
      return b.CreateAlignedLoad(run, pointer, llvm::Align(bytes));
    });
    for (unsigned number = 0; number < count; ++number) {
      ir::Value result = node.results[start + number];
      define(result, b.CreateZExt(count == 1 ? loaded : b.CreateExtractElement(loaded, number),
                                  b.getIntNTy(ir::bitsOf(result->type))));
    }
  }

  // LLVM joins neighbouring words into one wide store.
  void emitStore(const ir::Node& node) {
    llvm::Type* word = wordType(node);
    withElement(node, nullptr, [&](llvm::Value* pointer) {
      for (unsigned number = 0; number < node.data().size(); ++number) {
        if ((node.access.wordMask >> number & 1) == 0) continue;
        b.CreateAlignedStore(b.CreateTrunc(firstInteger(node.data()[number]), word),
                             b.CreateConstInBoundsGEP1_32(word, pointer, number),
                             llvm::commonAlignment(llvm::Align(node.access.elementBytes),
                                                   number * word->getIntegerBitWidth() / 8));
      }
      return nullptr;
    });
  }

  void emitAtomic(const ir::Node& node) {
    define(&node, withElement(node, b.getInt32Ty(), [&](llvm::Value* pointer) {
      Results data;
      for (ir::Value value : node.data()) data.push_back(firstInteger(value));
      return atomicUpdate(node.access.atomic, pointer, data);
    }));
  }

  void emitBarrier(const ir::Node& node) {
    if (node.op == Op::Barrier) return barriers_.meet(node.scope());
    define(&node, barriers_.vote(node.scope(), first(node.operands[0])));
  }

  const ArgumentLayout& layout_;
  PtxBarriers barriers_;
  llvm::Function* function_ = nullptr;
  std::vector<llvm::Value*> bases_;
  std::array<llvm::Value*, 2> position_ = {};
};

}  // namespace

ir::Target ptxTarget(uint32_t groupThreads) {
  return {.hasIndependentWavefronts = PtxBarriers::serveEachWavefront(groupThreads),
          .hasExp2AndLog2 = true};
}

std::string generatePtx(const ir::Kernel& kernel, const ArgumentLayout& layout, Output output) {
  // The driver compiles this for any later chip.
  Backend backend("nvptx64-nvidia-cuda", "sm_75", "+ptx63");
  LlvmBuilder builder(backend.module().getContext());
  PtxArithmetic arithmetic(builder);
  PtxEmitter(kernel, layout, builder, arithmetic).emit(backend.module());
  return backend.finish(output);
}

}  // namespace ilium::codegen
