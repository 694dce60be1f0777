// SimdMemory: stores and atomics.
#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>

#include "codegen/llvm/cpu/simd_memory.h"

namespace ilium::codegen {
namespace {

bool writesWholeElement(const ir::Node& store) {
  return store.access.wordMask == (1U << store.data().size()) - 1;
}

/// Calls `visit(first, count)` for each aligned run of words that a store writes.
template <typename Visit>
void forEachRun(const ir::Node& store, const Visit& visit) {
  for (unsigned mask = store.access.wordMask; mask != 0;) {
    const unsigned first = std::countr_zero(mask);
    const unsigned count =
        first % 2 == 0 ? std::bit_floor<unsigned>(std::countr_one(mask >> first)) : 1;
    visit(first, count);
    mask &= ~0U << (first + count);
  }
}

}  // namespace

Vectors SimdMemory::piecesToStore(const ir::Node& node) {
  llvm::Type* word = emitter_.wordType(node);
  const unsigned count = node.data().size();
  llvm::Value* elements =
      b.CreateTrunc(emitter_.arithmetic.asInteger(emitter_.elementsOf(node.data())),
                    llvm::FixedVectorType::get(word, lanes_ * count));
  return split(b, elements, emitter_.pieceLength(word, count));
}

void SimdMemory::storePieces(const ir::Node& node, llvm::Value* pointer, const Vectors& pieces) {
  const unsigned bytes = pieces[0]->getType()->getPrimitiveSizeInBits() / 8;
  const auto storeAll = [&](bool streams) {
    for (size_t piece = 0; piece < pieces.size(); ++piece) {
      llvm::StoreInst* store = b.CreateAlignedStore(pieces[piece], at(pointer, piece * bytes),
                                                    llvm::Align(streams ? bytes : 1));
      if (!streams) continue;
      store->setMetadata(
          llvm::LLVMContext::MD_nontemporal,
          llvm::MDNode::get(b.getContext(), llvm::ValueAsMetadata::get(b.getInt32(1))));
    }
    return Results{};
  };
  const ir::Buffer& buffer = emitter_.kernel.bufferOf(node);
  llvm::Value* streams = b.getFalse();
  if (buffer.space == ir::Space::Global && !buffer.aliased && !isRead_[node.access.buffer] &&
      bytes >= 16) {
    llvm::Value* isAligned =
        b.CreateIsNull(b.CreateAnd(b.CreatePtrToInt(pointer, b.getInt64Ty()), bytes - 1));
    streams = b.CreateAnd(isAligned, places_.shouldStream());
  }
  emitter_.branch(
      streams, Odds::Even, [&] { return storeAll(true); }, [&] { return storeAll(false); });
}

void SimdMemory::storeUnderMask(const ir::Node& node, llvm::Value* pointer, const Vectors& pieces) {
  llvm::Value* words = b.CreateShuffleVector(
      emitter_.mask(), llvm::createReplicatedMask(node.data().size(), lanes_));
  b.CreateMaskedStore(join(b, pieces), pointer, llvm::Align(1), words);
}

void SimdMemory::storeEveryLane(const ir::Node& node, const Scatter& scatter,
                                const Vectors& pieces) {
  llvm::Type* word = emitter_.wordType(node);
  const Vectors elements = regroup(b, pieces, node.data().size());
  forEachElement(scatter, 1, [&](unsigned lane, llvm::Value* target) {
    forEachRun(node, [&](unsigned first, unsigned count) {
      b.CreateAlignedStore(split(b, elements[lane], count)[first / count],
                           b.CreateConstGEP1_32(word, target, first), llvm::Align(1));
    });
  });
}

void SimdMemory::storeEveryRun(const ir::Node& node, const Scatter& scatter, const Vectors& pieces,
                               unsigned run) {
  if (run == lanes_) return storePieces(node, firstElement(scatter), pieces);
  const Vectors runs = regroup(b, pieces, node.data().size() * run);
  forEachElement(scatter, run, [&](unsigned lane, llvm::Value* target) {
    b.CreateAlignedStore(runs[lane / run], target, llvm::Align(1));
  });
}

void SimdMemory::storeSomeLanes(const ir::Node& node, const Scatter& scatter,
                                const Vectors& pieces) {
  llvm::Type* word = emitter_.wordType(node);
  const Results arguments = {scatter.base, spill({scatter.offsets}, 0), spill(pieces, 1),
                             emitter_.bitsOf(emitter_.both(emitter_.mask(), scatter.valid))};
  emitLoops("scatter", node, arguments, [&](const Results& given) {
    forEachLane(given[3], [&](llvm::Value* lane) {
      llvm::Value* source = at(given[2], b.CreateMul(lane, b.getInt64(node.access.elementBytes)));
      llvm::Value* target = elementOfLane({given[0], scatter.offsets}, given[1], lane);
      forEachRun(node, [&](unsigned first, unsigned count) {
        llvm::Value* run =
            b.CreateAlignedLoad(llvm::FixedVectorType::get(word, count),
                                b.CreateConstGEP1_32(word, source, first), llvm::Align(1));
        b.CreateAlignedStore(run, b.CreateConstGEP1_32(word, target, first), llvm::Align(1));
      });
    });
  });
}

void SimdMemory::store(const ir::Node& node) {
  if (emitter_.kernel.bufferOf(node).space == ir::Space::Private) return accessPrivate(node);
  const Vectors pieces = piecesToStore(node);
  const auto choose = [&](llvm::Value* condition, Odds odds, const auto& ifTrue,
                          const auto& ifFalse) {
    emitter_.branch(
        condition, odds,
        [&] {
          ifTrue();
          return Results{};
        },
        [&] {
          ifFalse();
          return Results{};
        });
  };

  if (writesWholeElement(node) && strideOf(node) == 1) {
    const auto run = runOf(node, rowOf(node), emitter_.firstInteger(node.address().x), lanes_);
    const auto storePart = [&] {
      const bool isMaskable = processor_.hasMaskRegisters() && !savesCode_ && !sharesLoops_;
      choose(
          isMaskable ? run.second : b.getFalse(), Odds::Likely,
          [&] { storeUnderMask(node, run.first, pieces); },
          [&] { storeSomeLanes(node, scatterOf(node), pieces); });
    };
    return choose(
        emitter_.both(run.second, emitter_.all(emitter_.mask())), Odds::Likely,
        [&] { storePieces(node, run.first, pieces); }, storePart);
  }
  const Scatter scatter = scatterOf(node);
  const unsigned run = writesWholeElement(node) ? likelyRun(node) : 1;
  // Where short runs are expected, anything else is an edge.
  const bool spellsLanes = !savesCode_ && (run == 1 || run == lanes_);
  const auto storeAllLanes = [&] {
    choose(
        areNeighbors(node, scatter, run), Odds::Even,
        [&] { storeEveryRun(node, scatter, pieces, run); },
        [&] {
          spellsLanes ? storeEveryLane(node, scatter, pieces)
                      : storeSomeLanes(node, scatter, pieces);
        });
  };
  choose(
      isOnePlace(node) ? b.getFalse() : emitter_.all(emitter_.both(emitter_.mask(), scatter.valid)),
      Odds::Even, storeAllLanes, [&] { storeSomeLanes(node, scatter, pieces); });
}

// A group runs on one thread of the host, so its local memory needs no locked instruction.
llvm::Value* SimdMemory::updateAlone(ir::AtomicOp op, llvm::Value* pointer, const Results& data) {
  namespace intrinsic = llvm::Intrinsic;
  llvm::Value* old = b.CreateLoad(b.getInt32Ty(), pointer);
  const auto updated = [&]() -> llvm::Value* {
    switch (op) {
      case ir::AtomicOp::Add: return b.CreateAdd(old, data[0]);
      case ir::AtomicOp::SMin: return b.CreateBinaryIntrinsic(intrinsic::smin, old, data[0]);
      case ir::AtomicOp::SMax: return b.CreateBinaryIntrinsic(intrinsic::smax, old, data[0]);
      case ir::AtomicOp::UMin: return b.CreateBinaryIntrinsic(intrinsic::umin, old, data[0]);
      case ir::AtomicOp::UMax: return b.CreateBinaryIntrinsic(intrinsic::umax, old, data[0]);
      case ir::AtomicOp::And: return b.CreateAnd(old, data[0]);
      case ir::AtomicOp::Or: return b.CreateOr(old, data[0]);
      case ir::AtomicOp::Xor: return b.CreateXor(old, data[0]);
      case ir::AtomicOp::Exchange: return data[0];
      default: return b.CreateSelect(b.CreateICmpEQ(old, data[1]), data[0], old);
    }
  };
  b.CreateStore(updated(), pointer);
  return old;
}

void SimdMemory::atomic(const ir::Node& node) {
  const Scatter scatter = scatterOf(node);
  llvm::Type* word = b.getInt32Ty();
  llvm::Type* words = emitter_.vectorOf(word);
  const auto isUniform = [&](ir::Value value) { return emitter_.shapeOf(value).isUniform(); };
  Vectors operands;
  for (ir::Value value : node.data()) operands.push_back(emitter_.integers(value));
  if (!std::ranges::all_of(node.data(), isUniform)) spill(operands, 1);
  const bool isUsed = node.access.wordMask != 0;
  if (isUsed) spill({llvm::Constant::getNullValue(words)}, 2);

  const bool isLocal = emitter_.kernel.bufferOf(node).space == ir::Space::Local;
  const auto update = [&](llvm::Value* lane, llvm::Value* pointer) {
    Results data;
    for (ir::Value value : node.data()) {
      llvm::Value* spilled = b.CreateConstGEP1_32(word, stackArea(1), data.size() * lanes_);
      data.push_back(isUniform(value) ? emitter_.firstInteger(value) : laneOf(spilled, word, lane));
    }
    llvm::Value* old = isLocal ? updateAlone(node.access.atomic, pointer, data)
                               : emitter_.atomicUpdate(node.access.atomic, pointer, data);
    if (isUsed) b.CreateStore(old, b.CreateGEP(word, stackArea(2), lane));
  };
  llvm::Value* active = emitter_.both(emitter_.mask(), scatter.valid);
  if (isLocal && !savesCode_ && active == emitter_.splat(b.getTrue())) {
    forEachElement(scatter, 1,
                   [&](unsigned lane, llvm::Value* pointer) { update(b.getInt64(lane), pointer); });
  } else {
    llvm::Value* offsets = spill({scatter.offsets}, 0);
    forEachLane(emitter_.bitsOf(active),
                [&](llvm::Value* lane) { update(lane, elementOfLane(scatter, offsets, lane)); });
  }
  if (isUsed) emitter_.define(&node, b.CreateAlignedLoad(words, stackArea(2), llvm::Align(64)));
}

}  // namespace ilium::codegen
