// SimdMemory: from an address in the IR to pointers and offsets that are safe to use.
#include <fmt/core.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <set>

#include "codegen/llvm/cpu/simd_memory.h"
#include "ir/patterns.h"

namespace ilium::codegen {

namespace intrinsic = llvm::Intrinsic;

namespace {

/// Between the elements of neighbouring lanes, for an access that still counts as a run.
constexpr unsigned kMaxStrideBytes = 32;

/// A row that fails its check gets a width of 0, which x must then heed.
ir::Bounds boundsInRow(const ir::Node& node) {
  const bool checksRow = node.access.boundsOn(ir::kAxisY) == ir::Bounds::Checked;
  return checksRow ? ir::Bounds::Checked : node.access.boundsOn(ir::kAxisX);
}

}  // namespace

SimdMemory::SimdMemory(Emitter& emitter, const Processor& processor, Places places)
    : emitter_(emitter),
      b(emitter.b),
      processor_(processor),
      places_(std::move(places)),
      lanes_(emitter.lanes),
      dependsOnData_(emitter.kernel),
      hasProvenGaps_(emitter.kernel),
      groupSteps_(ir::groupStepsOf(emitter.kernel)),
      isRead_(emitter.kernel.buffers.size()) {
  for (unsigned length = 4; !emitter.kernel.isPixel && length < lanes_; length *= 2) {
    inShorterVectors_.emplace(length, ir::Divergence::inVector(emitter.kernel, length));
  }
  constexpr size_t kMaxSpelledLanes = 2048;
  constexpr size_t kMaxLoops = 768;
  size_t scatteredLanes = 0;
  size_t loops = 0;
  ir::walk(*emitter.kernel.body, [&](const ir::Node& node) {
    if (node.accessesMemory() && strideOf(node) == 0) {
      scatteredLanes += isOnePlace(node) ? 0 : lanes_;
      savesCode_ = scatteredLanes > kMaxSpelledLanes;
    }
    if (node.accessesMemory() && !isOnePlace(node)) sharesLoops_ = ++loops > kMaxLoops;
    for (const ir::Region& region : node.regions) findProvenGaps(region);
    const bool reads = node.op == ir::Op::Load || node.op == ir::Op::Atomic;
    if (reads) isRead_[node.access.buffer] = true;
    dependsOnData_[&node] = std::ranges::any_of(
        node.operands, [this](ir::Value operand) { return dependsOnData_[operand]; });
    for (ir::Value word : node.results)
      dependsOnData_[word] = reads && emitter_.shapeOf(word).isVarying();
  });
}

std::pair<ir::Value, unsigned> SimdMemory::startOfRun(const ir::Node& load) const {
  ir::Value x = load.address().x;
  if (x->op != ir::Op::IAdd || !x->operands[1]->isConstant() ||
      x->operands[1]->immediate >= strideOf(load))
    return {x, 0};
  return {x->operands[0], x->operands[1]->immediate};
}

// Loads with a stride often fill each other's gaps.
void SimdMemory::findProvenGaps(const ir::Region& region) {
  const auto isProvenRun = [this](ir::Value node) {
    return node->op == ir::Op::Load && strideOf(*node) > 1 &&
           boundsInRow(*node) == ir::Bounds::Proven;
  };
  std::set<std::tuple<ir::Value, ir::Value, unsigned>> proven;
  for (ir::Value load : region) {
    if (!isProvenRun(load)) continue;
    const auto [start, skipped] = startOfRun(*load);
    proven.emplace(load->address().width, start, skipped);
  }
  for (ir::Value load : region) {
    if (!isProvenRun(load)) continue;
    const auto has = [&](unsigned skipped) {
      return proven.contains({load->address().width, startOfRun(*load).first, skipped});
    };
    hasProvenGaps_[load] = has(0) && has(strideOf(*load) - 1);
  }
}

llvm::Value* SimdMemory::at(llvm::Value* base, llvm::Value* byteOffset) {
  return b.CreatePtrAdd(base, b.CreateZExt(byteOffset, b.getInt64Ty()));
}

llvm::Value* SimdMemory::zeros() {
  return emitter_.tableOf({.name = "zeros", .words = std::vector<uint32_t>(4)}, 0);
}

bool SimdMemory::isOnePlace(const ir::Node& node) const {
  return emitter_.shapeOf(node.address().x).isUniform() &&
         emitter_.shapeOf(node.address().y).isUniform();
}

llvm::Value* SimdMemory::confine(ir::Bounds bounds, llvm::Value* index, llvm::Value* limit,
                                 llvm::Value*& valid) {
  const auto shaped = [&](llvm::Value* scalar) {
    return index->getType()->isVectorTy() ? emitter_.splat(scalar) : scalar;
  };
  if (bounds == ir::Bounds::Checked) {
    valid = emitter_.both(valid, b.CreateICmpULT(index, shaped(limit)));
  } else if (bounds == ir::Bounds::Clamped) {
    index = b.CreateBinaryIntrinsic(intrinsic::smax, index, shaped(b.getInt32(0)));
    index =
        b.CreateBinaryIntrinsic(intrinsic::smin, index, shaped(b.CreateSub(limit, b.getInt32(1))));
  }
  return index;
}

llvm::Value* SimdMemory::widened(const ir::Node& node, uint8_t axis, llvm::Value* coordinate) {
  ir::Value value = axis == ir::kAxisX ? node.address().x : node.address().y;
  const bool walks = emitter_.isInLoop() && node.access.boundsOn(axis) == ir::Bounds::Proven;
  return walks ? emitter_.wideCoordinate(value) : b.CreateZExt(coordinate, b.getInt64Ty());
}

SimdMemory::Row SimdMemory::rowOf(const ir::Node& node) {
  const ir::Address address = node.address();
  Row row{places_.baseOf(node.access.buffer), emitter_.firstInteger(address.width)};
  if (ir::isLinear(address) || !emitter_.shapeOf(address.y).isUniform()) return row;

  llvm::Value* valid = b.getTrue();
  llvm::Value* y = confine(node.access.boundsOn(ir::kAxisY), emitter_.firstInteger(address.y),
                           emitter_.firstInteger(address.height), valid);
  llvm::Value* rowBytes =
      b.CreateMul(b.CreateZExt(emitter_.firstInteger(address.pitch), b.getInt64Ty()),
                  b.getInt64(node.access.elementBytes));
  row.base = at(row.base, b.CreateMul(widened(node, ir::kAxisY, y), rowBytes));
  if (node.access.boundsOn(ir::kAxisY) != ir::Bounds::Checked) return row;
  return {b.CreateSelect(valid, row.base, zeros()),
          b.CreateSelect(valid, row.width, b.getInt32(0))};
}

llvm::Value* SimdMemory::elementIn(const ir::Node& node, const Row& row, llvm::Value* x) {
  llvm::Value* valid = b.getTrue();
  // The gaps of a strided run are not Proven with it, and nobody needs their values.
  const bool hasGaps = strideOf(node) > 1 && boundsInRow(node) == ir::Bounds::Proven;
  x = confine(hasGaps ? ir::Bounds::Clamped : boundsInRow(node), x, row.width, valid);
  x = isOnePlace(node) ? widened(node, ir::kAxisX, x) : b.CreateZExt(x, b.getInt64Ty());
  llvm::Value* element = at(row.base, b.CreateMul(x, b.getInt64(node.access.elementBytes)));
  return node.access.bounds == ir::Bounds::Checked ? b.CreateSelect(valid, element, zeros())
                                                   : element;
}

unsigned SimdMemory::strideOf(const ir::Node& node) const {
  const ir::Shape x = emitter_.shapeOf(node.address().x);
  const bool isRun = !x.isVarying() && emitter_.shapeOf(node.address().y).isUniform() &&
                     std::has_single_bit(x.stride) &&
                     x.stride <= kMaxStrideBytes / node.access.elementBytes;
  return isRun ? x.stride : 0;
}

bool SimdMemory::mayBeTurned(const ir::Node& node) const {
  const ir::Shape y = emitter_.shapeOf(node.address().y);
  return node.op == ir::Op::Load && node.access.elementBytes == 4 && !emitter_.isInLoop() &&
         emitter_.shapeOf(node.address().x).isUniform() && !y.isVarying() && y.stride == 1;
}

unsigned SimdMemory::rowStrideOf(const ir::Node& load) const {
  constexpr unsigned kMaxRows = 16;
  const ir::Shape y = emitter_.shapeOf(load.address().y);
  const bool isGathered = processor_.hasFastGather() && std::has_single_bit(load.access.wordMask);
  const bool isColumn =
      emitter_.shapeOf(load.address().x).isUniform() && !y.isVarying() && y.stride <= kMaxRows;
  return isColumn && load.access.bounds == ir::Bounds::Clamped && !isGathered && !savesCode_
             ? y.stride
             : 0;
}

std::pair<llvm::Value*, llvm::Value*> SimdMemory::runOf(const ir::Node& node, const Row& row,
                                                        llvm::Value* firstX, unsigned elements) {
  llvm::Value* x = b.CreateZExt(firstX, b.getInt64Ty());
  llvm::Value* pointer = at(row.base, b.CreateMul(x, b.getInt64(node.access.elementBytes)));
  if (boundsInRow(node) == ir::Bounds::Proven && (elements == lanes_ || hasProvenGaps_[&node]))
    return {pointer, b.getTrue()};
  llvm::Value* lastStart =
      b.CreateSub(b.CreateZExt(row.width, b.getInt64Ty()), b.getInt64(elements));
  return {pointer, b.CreateICmpSLE(x, lastStart)};
}

SimdMemory::Scatter SimdMemory::scatterOf(const ir::Node& node) {
  const ir::Address address = node.address();
  const Row row = rowOf(node);
  const ir::Buffer& buffer = emitter_.kernel.bufferOf(node);
  llvm::Type* offsetType = buffer.large ? b.getInt64Ty() : b.getInt32Ty();
  const auto widen = [&](llvm::Value* vector) {
    return b.CreateZExt(vector, emitter_.vectorOf(offsetType));
  };

  Scatter scatter{row.base, nullptr, emitter_.splat(b.getTrue())};
  if (buffer.space == ir::Space::Local && buffer.bytes <= 1U << 16) {
    const bool isShortTable = node.access.elementBytes == 4 && buffer.bytes <= 4U << 8;
    scatter.reach = isShortTable ? Reach::Words8 : Reach::Bytes16;
  }
  llvm::Value* elements = llvm::Constant::getNullValue(emitter_.vectorOf(offsetType));
  if (node.access.bounds == ir::Bounds::Proven && emitter_.shapeOf(address.x).isUniform()) {
    // Where lanes walk along their own rows, the offsets then stay the same.
    llvm::Value* x = widened(node, ir::kAxisX, emitter_.firstInteger(address.x));
    scatter.base = at(row.base, b.CreateMul(x, b.getInt64(node.access.elementBytes)));
  } else {
    elements =
        widen(confine(boundsInRow(node), emitter_.integers(address.x), row.width, scatter.valid));
  }
  if (!emitter_.shapeOf(address.y).isUniform()) {
    llvm::Value* y = confine(node.access.boundsOn(ir::kAxisY), emitter_.integers(address.y),
                             emitter_.firstInteger(address.height), scatter.valid);
    elements =
        b.CreateAdd(elements, b.CreateMul(widen(y), widen(emitter_.integers(address.pitch))));
  }
  scatter.offsets = b.CreateShl(elements, std::countr_zero(node.access.elementBytes));
  if (node.access.bounds == ir::Bounds::Checked) {
    scatter.offsets = b.CreateSelect(scatter.valid, scatter.offsets,
                                     llvm::Constant::getNullValue(elements->getType()));
    scatter.base = b.CreateSelect(b.CreateIsNull(row.width), zeros(), row.base);
  }
  return scatter;
}

unsigned SimdMemory::likelyRun(const ir::Node& node) const {
  const ir::Address address = node.address();
  if (lanes_ <= 2) return 1;  // The test would cost more than it saves.
  // A group's short rows, and the first stages of a butterfly, give several runs to a vector.
  for (const auto& [length, shapes] : inShorterVectors_) {
    if (shapes.reachesNeighbors(address)) return savesCode_ ? 1 : length;
  }
  // Coordinates from run-time floats or divisions defeat analysis, yet are mostly in a row.
  const ir::Shape x = emitter_.shapeOf(address.x);
  const ir::Shape y = emitter_.shapeOf(address.y);
  if (dependsOnData_[address.x] || dependsOnData_[address.y]) return 1;
  if (mayBeTurned(node)) return lanes_;
  return (x.isVarying() || x.stride == 1) && (y.isVarying() || y.stride == 0) ? lanes_ : 1;
}

llvm::Value* SimdMemory::areNeighbors(const ir::Node& node, const Scatter& scatter, unsigned run) {
  if (run == 1) return b.getFalse();
  llvm::Value* starts = b.CreateSub(
      scatter.offsets,
      emitter_.steps(scatter.offsets->getType()->getScalarType(), node.access.elementBytes));
  llvm::SmallVector<int, 64> leaders;
  for (unsigned lane = 0; lane < lanes_; ++lane)
    leaders.push_back(static_cast<int>(lane / run * run));
  return emitter_.all(b.CreateICmpEQ(starts, b.CreateShuffleVector(starts, leaders)));
}

llvm::Value* SimdMemory::firstElement(const Scatter& scatter) {
  return at(scatter.base, b.CreateExtractElement(scatter.offsets, uint64_t{0}));
}

// No access keeps anything there, so all can share a few.
llvm::Value* SimdMemory::stackArea(unsigned area) {
  llvm::Value*& slot = stackAreas_.at(area);
  if (slot == nullptr)
    slot = emitter_.stackSlot(llvm::ArrayType::get(b.getInt8Ty(), lanes_ * kMaxStrideBytes), 64);
  return slot;
}

// A core may fail to forward a small load from the upper half of a 64-byte store, and stall.
llvm::Value* SimdMemory::spill(const Vectors& vectors, unsigned area) {
  constexpr unsigned kMaxStoreBits = 256;
  uint64_t offset = 0;
  for (llvm::Value* vector : vectors) {
    const unsigned bits =
        std::min<unsigned>(vector->getType()->getPrimitiveSizeInBits(), kMaxStoreBits);
    for (llvm::Value* part : split(b, vector, bits / vector->getType()->getScalarSizeInBits())) {
      b.CreateAlignedStore(part, at(stackArea(area), offset), llvm::Align(bits / 8), true);
      offset += bits / 8;
    }
  }
  return stackArea(area);
}

// Volatile, or LLVM would extract the lane from the register after all, which is slower.
llvm::Value* SimdMemory::laneOf(llvm::Value* spilled, llvm::Type* type, llvm::Value* lane) {
  return b.CreateLoad(type, b.CreateGEP(type, spilled, lane), true);
}

llvm::Value* SimdMemory::elementOfLane(const Scatter& scatter, llvm::Value* offsets,
                                       llvm::Value* lane) {
  return at(scatter.base, laneOf(offsets, scatter.offsets->getType()->getScalarType(), lane));
}

// Offsets come out of the register several at a time, as narrow as they can be. Through the stack,
// they would wait for the stores that are under way.
void SimdMemory::forEachElement(const Scatter& scatter, unsigned step,
                                llvm::function_ref<void(unsigned, llvm::Value*)> emit) {
  constexpr unsigned kMostInBatch = 4;
  llvm::Value* offsets = scatter.offsets;
  const bool narrows = step == 1 && lanes_ >= kMostInBatch;
  const bool countsWords = narrows && scatter.reach == Reach::Words8;
  if (countsWords) {
    offsets = b.CreateTrunc(b.CreateLShr(offsets, 2), emitter_.vectorOf(b.getInt8Ty()));
  } else if (narrows && scatter.reach == Reach::Bytes16) {
    offsets = b.CreateTrunc(offsets, emitter_.vectorOf(b.getInt16Ty()));
  }
  const unsigned bits = offsets->getType()->getScalarSizeInBits();
  const unsigned inBatch = std::min(64 / bits, kMostInBatch);
  llvm::Value* batches = b.CreateBitCast(
      offsets, llvm::FixedVectorType::get(b.getIntNTy(inBatch * bits), lanes_ / inBatch));
  for (unsigned lane = 0; lane < lanes_; lane += step) {
    llvm::Value* batch = b.CreateFreeze(b.CreateExtractElement(batches, lane / inBatch));
    llvm::Value* offset =
        b.CreateZExt(b.CreateTrunc(b.CreateLShr(batch, lane % inBatch * bits), b.getIntNTy(bits)),
                     b.getInt64Ty());
    emit(lane, at(scatter.base, countsWords ? b.CreateShl(offset, 2) : offset));
  }
}

void SimdMemory::emitLoops(const char* kind, const ir::Node& node, const Results& arguments,
                           llvm::function_ref<void(const Results&)> body) {
  if (!sharesLoops_) return body(arguments);
  const ir::Access& access = node.access;
  const std::string name =
      fmt::format("{}.{}.{}.{}.{}.{}.{}.{}", kind, access.elementBytes,
                  emitter_.wordType(node)->getIntegerBitWidth(), access.wordMask,
                  static_cast<int>(access.bounds), access.provenAxes, strideOf(node),
                  emitter_.kernel.bufferOf(node).large);
  llvm::Module& module = *b.GetInsertBlock()->getModule();
  llvm::Function* function = module.getFunction(name);
  if (function == nullptr) {
    llvm::SmallVector<llvm::Type*, 4> types;
    for (llvm::Value* argument : arguments) types.push_back(argument->getType());
    function = llvm::Function::Create(llvm::FunctionType::get(b.getVoidTy(), types, false),
                                      llvm::Function::InternalLinkage, name, module);
    function->addFnAttr(llvm::Attribute::NoUnwind);
    const LlvmBuilder::InsertPointGuard caller(b);
    b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "entry", function));
    Results parameters;
    for (llvm::Argument& parameter : function->args()) parameters.push_back(&parameter);
    body(parameters);
    b.CreateRetVoid();
  }
  b.CreateCall(function, arguments);
}

void SimdMemory::forEachLane(llvm::Value* bits, llvm::function_ref<void(llvm::Value*)> emit) {
  bits = b.CreateZExt(bits, b.getInt64Ty());
  llvm::BasicBlock* before = b.GetInsertBlock();
  llvm::BasicBlock* loop = emitter_.newBlock("lane");
  llvm::BasicBlock* after = emitter_.newBlock("lanes_done");
  b.CreateCondBr(b.CreateIsNull(bits), after, loop);

  b.SetInsertPoint(loop);
  llvm::PHINode* left = b.CreatePHI(b.getInt64Ty(), 2);
  emit(b.CreateIntrinsic(b.getInt64Ty(), intrinsic::cttz, {left, b.getTrue()}));
  llvm::Value* rest = b.CreateAnd(left, b.CreateSub(left, b.getInt64(1)));
  left->addIncoming(bits, before);
  left->addIncoming(rest, b.GetInsertBlock());
  b.CreateCondBr(b.CreateIsNull(rest), after, loop);
  b.SetInsertPoint(after);
}

}  // namespace ilium::codegen
