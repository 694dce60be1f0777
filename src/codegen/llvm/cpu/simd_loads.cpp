// SimdMemory: loads. They ignore the mask, since every lane's address is made safe.
#include <llvm/Analysis/VectorUtils.h>

#include "codegen/llvm/cpu/simd_memory.h"
#include "ir/patterns.h"

namespace ilium::codegen {
namespace {

/// Has LLVM build this part of a vector here. It would wait until it had the address of every lane,
/// and spill them.
llvm::Value* completed(LlvmBuilder& b, llvm::Value* part) {
  llvm::Type* floats = llvm::FixedVectorType::get(b.getFloatTy(), 4);
  return b.CreateBitCast(b.CreateArithmeticFence(b.CreateBitCast(part, floats), floats),
                         part->getType());
}

}  // namespace

void SimdMemory::load(const ir::Node& node) {
  if (emitter_.kernel.bufferOf(node).space == ir::Space::Private) return accessPrivate(node);
  if (emitter_.shapeOf(node.results[0]).isUniform()) return loadUniform(node);
  if (const unsigned stride = strideOf(node)) return loadRun(node, stride);
  if (const unsigned rows = rowStrideOf(node)) return loadColumn(node, rows);
  loadScattered(node);
}

void SimdMemory::defineWords(const ir::Node& node, const Vectors& words, llvm::Value* valid) {
  for (ir::Value result : node.results) {
    if ((node.access.wordMask >> result->immediate & 1) == 0) continue;
    llvm::Value* word = words[result->immediate];
    word = b.CreateZExt(word, word->getType()->getWithNewBitWidth(ir::bitsOf(result->type)));
    if (valid != nullptr)
      word = b.CreateSelect(valid, word, llvm::Constant::getNullValue(word->getType()));
    emitter_.define(result, word);
  }
}

void SimdMemory::definePieces(const ir::Node& node, const Vectors& pieces, llvm::Value* valid) {
  const ir::Bundle* bundle = emitter_.bundleOf(node.results[0]);
  if (bundle == nullptr) return defineWords(node, toWords(b, pieces, node.results.size()), valid);
  llvm::Value* elements = join(b, pieces);
  if (valid != nullptr) {
    valid = b.CreateShuffleVector(valid, llvm::createReplicatedMask(bundle->words.size(), lanes_));
    elements = b.CreateSelect(valid, elements, llvm::Constant::getNullValue(elements->getType()));
  }
  emitter_.define(*bundle, elements);
}

void SimdMemory::loadUniform(const ir::Node& node) {
  llvm::Value* element = elementIn(node, rowOf(node), emitter_.firstInteger(node.address().x));
  llvm::Type* type = emitter_.wordType(node);
  Vectors words;
  for (unsigned word = 0; word < node.results.size(); ++word) {
    llvm::Value* pointer = b.CreateConstGEP1_32(type, element, word);
    words.push_back(emitter_.kernel.bufferOf(node).readOnly
                        ? emitter_.loadInvariant(type, pointer, 1)
                        : b.CreateAlignedLoad(type, pointer, llvm::Align(1)));
  }
  defineWords(node, words, nullptr);
}

Vectors SimdMemory::loadPieces(const ir::Node& node, llvm::Value* pointer, unsigned wordsPerLane) {
  llvm::Type* word = emitter_.wordType(node);
  const unsigned length = emitter_.pieceLength(word, wordsPerLane);
  Vectors pieces;
  for (unsigned start = 0; start < lanes_ * wordsPerLane; start += length) {
    pieces.push_back(b.CreateAlignedLoad(llvm::FixedVectorType::get(word, length),
                                         b.CreateConstGEP1_32(word, pointer, start),
                                         llvm::Align(1)));
  }
  return pieces;
}

void SimdMemory::collect(const ir::Node& node, llvm::Value* into,
                         llvm::function_ref<llvm::Value*(llvm::Value*)> elementOf) {
  const unsigned bytes = node.access.elementBytes;
  forEachLane(emitter_.bitsOf(emitter_.splat(b.getTrue())), [&](llvm::Value* lane) {
    llvm::Type* type = llvm::FixedVectorType::get(emitter_.wordType(node), node.results.size());
    llvm::Value* element = b.CreateAlignedLoad(type, elementOf(lane), llvm::Align(1));
    b.CreateAlignedStore(element, at(into, b.CreateMul(lane, b.getInt64(bytes))), llvm::Align(1));
  });
}

// The hardware's own prefetching stops at each page, and does not follow a column at all.
void SimdMemory::prefetchAfter(const ir::Node& node, llvm::Value* start, unsigned bytes) {
  constexpr unsigned kBytesAhead = 1024;
  constexpr unsigned kRowsAhead = 4;
  constexpr unsigned kMaxBytesPerGroup = 128 << 10;
  if (emitter_.kernel.bufferOf(node).space != ir::Space::Global) return;
  const ir::Address address = node.address();
  const uint64_t perGroup = uint64_t{groupSteps_[address.x].value_or(0)} * node.access.elementBytes;
  // A group may read its part in any order, but the next one will do the same.
  const bool isForNextGroup =
      ir::isLinear(address) && perGroup > kBytesAhead && perGroup <= kMaxBytesPerGroup;
  llvm::Value* distance = b.getInt64(isForNextGroup ? perGroup : kBytesAhead);
  if (emitter_.isInLoop() && !ir::isLinear(address)) {
    // A loop that has given up lanes for registers does much with each row, and has none to spare.
    const bool gaveUpLanes = lanes_ < processor_.nativeLanes();
    if ((node.access.provenAxes & ir::kAxisY) == 0 || gaveUpLanes) return;
    distance = b.CreateMul(b.CreateZExt(emitter_.firstInteger(address.pitch), b.getInt64Ty()),
                           b.getInt64(kRowsAhead * node.access.elementBytes));
  }
  constexpr unsigned kIntoFirstLevel = 3;
  constexpr unsigned kIntoSecondLevel = 2;
  llvm::Value* locality = b.getInt32(isForNextGroup ? kIntoSecondLevel : kIntoFirstLevel);
  for (unsigned byte = 0; byte < bytes; byte += 64) {
    b.CreateIntrinsic(llvm::Intrinsic::prefetch, {b.getPtrTy()},
                      {at(at(start, distance), byte), b.getInt32(0), locality, b.getInt32(1)});
  }
}

// At an edge the elements are collected first, and the same wide loads follow.
Vectors SimdMemory::loadElements(const ir::Node& node, llvm::Value* firstX, unsigned perLane) {
  const Row row = rowOf(node);
  const auto run = runOf(node, row, firstX, lanes_ * perLane);
  const auto collectAll = [&] {
    emitLoops("edge", node, {row.base, row.width, firstX, stackArea(1)}, [&](const Results& given) {
      for (unsigned first = 0; first < lanes_ * perLane; first += lanes_) {
        collect(node, at(given[3], uint64_t{first} * node.access.elementBytes),
                [&](llvm::Value* lane) {
                  llvm::Value* step =
                      b.CreateAdd(b.CreateTrunc(lane, b.getInt32Ty()), b.getInt32(first));
                  return elementIn(node, {given[0], given[1]}, b.CreateAdd(given[2], step));
                });
      }
    });
    return Results{stackArea(1)};
  };
  llvm::Value* pointer =
      emitter_.branch(run.second, Odds::Likely, [&] { return Results{run.first}; }, collectAll)[0];
  if (!savesCode_) prefetchAfter(node, run.first, lanes_ * perLane * node.access.elementBytes);
  return loadPieces(node, pointer, node.results.size() * perLane);
}

// With a stride, the gaps are loaded too, and the next load often wants just those.
void SimdMemory::loadRun(const ir::Node& node, unsigned stride) {
  ir::Values address = node.operands;
  const auto [start, skipped] = startOfRun(node);
  address[0] = start;
  ir::Access access = node.access;
  access.wordMask = 0;
  const bool follows = lastRun_.block == b.GetInsertBlock() && lastRun_.address == address &&
                       lastRun_.access == access &&
                       lastRun_.pieces[0]->getType()->getScalarType() == emitter_.wordType(node) &&
                       emitter_.kernel.bufferOf(node).readOnly;
  const unsigned count = node.results.size();
  if (!follows) {
    const Vectors pieces = loadElements(node, emitter_.firstInteger(address[0]), stride);
    lastRun_ = {access, address, pieces, {}, b.GetInsertBlock()};
  }
  if (emitter_.bundleOf(node.results[0]) != nullptr)
    return definePieces(node, everyNth(b, lastRun_.pieces, count, stride, skipped), nullptr);
  if (lastRun_.words.empty()) lastRun_.words = toWords(b, lastRun_.pieces, count * stride);
  defineWords(node, Vectors(llvm::ArrayRef(lastRun_.words).slice(skipped * count, count)), nullptr);
}

llvm::Value* SimdMemory::gatherWord(const ir::Node& node, const Scatter& scatter, unsigned word) {
  llvm::Type* type = emitter_.wordType(node);
  if (processor_.hasFastGather() && node.access.elementBytes >= 4) {
    llvm::Value* base = b.CreateConstGEP1_32(type, scatter.base, word);
    return b.CreateMaskedGather(emitter_.vectorOf(type),
                                b.CreateGEP(b.getInt8Ty(), base, scatter.offsets), llvm::Align(1));
  }
  const unsigned length = std::min(lanes_, 128 / type->getIntegerBitWidth());
  Vectors parts(lanes_ / length, llvm::PoisonValue::get(llvm::FixedVectorType::get(type, length)));
  forEachElement(scatter, 1, [&](unsigned lane, llvm::Value* element) {
    llvm::Value*& part = parts[lane / length];
    part = b.CreateInsertElement(
        part, b.CreateAlignedLoad(type, b.CreateConstGEP1_32(type, element, word), llvm::Align(1)),
        lane % length);
    if ((lane + 1) % length == 0 && parts.size() > 1) part = completed(b, part);
  });
  return join(b, parts);
}

// One load for each element, or run of them, beats one gather for each word. A gather of whole
// elements is better still, where they fit one.
Vectors SimdMemory::loadEachRun(const ir::Node& node, const Scatter& scatter, unsigned run) {
  if (run == lanes_) return loadPieces(node, firstElement(scatter), node.results.size());
  llvm::Type* word = emitter_.wordType(node);
  const unsigned pieceLength = emitter_.pieceLength(word, node.results.size());
  if (run == 1 && node.access.elementBytes == 8 && processor_.hasFastGather()) {
    llvm::Value* elements = b.CreateMaskedGather(
        emitter_.vectorOf(b.getInt64Ty()),
        b.CreateGEP(b.getInt8Ty(), scatter.base, scatter.offsets), llvm::Align(1));
    llvm::Type* words = llvm::FixedVectorType::get(word, node.results.size() * lanes_);
    return split(b, b.CreateBitCast(elements, words), pieceLength);
  }
  llvm::Type* runType = llvm::FixedVectorType::get(word, node.results.size() * run);
  Vectors runs;
  forEachElement(scatter, run, [&](unsigned, llvm::Value* element) {
    runs.push_back(b.CreateAlignedLoad(runType, element, llvm::Align(1)));
  });
  return regroup(b, runs, pieceLength);
}

llvm::Value* SimdMemory::collectScattered(const ir::Node& node, const Scatter& scatter) {
  emitLoops("gather", node, {scatter.base, spill({scatter.offsets}, 0), stackArea(1)},
            [&](const Results& given) {
              collect(node, given[2], [&](llvm::Value* lane) {
                return elementOfLane({given[0], scatter.offsets}, given[1], lane);
              });
            });
  return stackArea(1);
}

Vectors SimdMemory::loadCompactly(const ir::Node& node, const Scatter& scatter) {
  const auto collectAll = [&] { return Results{collectScattered(node, scatter)}; };
  llvm::Value* pointer = emitter_.branch(
      areNeighbors(node, scatter, likelyRun(node)), Odds::Even,
      [&] { return Results{firstElement(scatter)}; }, collectAll)[0];
  return loadPieces(node, pointer, node.results.size());
}

// One test finds that no lane is clamped, and then their addresses need no vector.
void SimdMemory::loadColumn(const ir::Node& node, unsigned rowStride) {
  const ir::Address address = node.address();
  const auto wide = [&](ir::Value value) {
    return b.CreateZExt(emitter_.firstInteger(value), b.getInt64Ty());
  };
  llvm::Value* bytes = b.getInt64(node.access.elementBytes);
  llvm::Value* lastY = b.CreateAdd(wide(address.y), b.getInt64(uint64_t{rowStride} * (lanes_ - 1)));
  llvm::Value* isInside = b.CreateAnd(b.CreateICmpULT(wide(address.x), wide(address.width)),
                                      b.CreateICmpULT(lastY, wide(address.height)));
  const auto inPlace = [&] {
    llvm::Value* first =
        b.CreateAdd(b.CreateMul(wide(address.y), wide(address.pitch)), wide(address.x));
    return Results{at(places_.baseOf(node.access.buffer), b.CreateMul(first, bytes)),
                   b.CreateMul(wide(address.pitch), b.CreateMul(bytes, b.getInt64(rowStride)))};
  };
  const Results column = emitter_.branch(isInside, Odds::Likely, inPlace, [&] {
    return Results{collectScattered(node, scatterOf(node)), bytes};
  });
  llvm::Type* word = emitter_.wordType(node);
  const unsigned count = node.results.size();
  const auto loadEach = [&] {
    llvm::Type* type = llvm::FixedVectorType::get(word, count);
    Vectors elements;
    for (llvm::Value* next = column[0]; elements.size() < lanes_; next = at(next, column[1]))
      elements.push_back(b.CreateAlignedLoad(type, next, llvm::Align(1)));
    return regroup(b, elements, emitter_.pieceLength(word, count));
  };
  llvm::Value* isRun = mayBeTurned(node) ? b.CreateICmpEQ(column[1], bytes) : b.getFalse();
  const Vectors pieces = emitter_.branch(
      isRun, Odds::Even, [&] { return loadPieces(node, column[0], count); }, loadEach);
  definePieces(node, pieces, nullptr);
}

void SimdMemory::loadScattered(const ir::Node& node) {
  const Scatter scatter = scatterOf(node);
  const unsigned count = node.results.size();
  const bool gathers = std::has_single_bit(node.access.wordMask) && !savesCode_;
  const unsigned onlyWord = std::countr_zero(node.access.wordMask);
  const unsigned run = likelyRun(node);
  const auto loadNeighbors = [&] {
    const Vectors pieces = loadEachRun(node, scatter, run);
    return gathers ? Vectors{toWords(b, pieces, count)[onlyWord]} : pieces;
  };
  const auto loadStrangers = [&] {
    return gathers ? Vectors{gatherWord(node, scatter, onlyWord)} : loadEachRun(node, scatter, 1);
  };
  const Vectors loaded = savesCode_ ? loadCompactly(node, scatter)
                                    : emitter_.branch(areNeighbors(node, scatter, run), Odds::Even,
                                                      loadNeighbors, loadStrangers);

  llvm::Value* valid = node.access.bounds == ir::Bounds::Checked ? scatter.valid : nullptr;
  gathers ? defineWords(node, Vectors(count, loaded[0]), valid) : definePieces(node, loaded, valid);
}

}  // namespace ilium::codegen
