// SimdMemory: loads. They ignore the mask, since every lane's address is made safe.
#include "codegen/llvm/cpu/simd_memory.h"

namespace ilium::codegen {

void SimdMemory::load(const ir::Node& node) {
  if (emitter_.kernel.bufferOf(node).space == ir::Space::Private) return accessPrivate(node);
  if (emitter_.shapeOf(node.results[0]).isUniform()) return loadUniform(node);
  if (const unsigned stride = strideOf(node)) return loadRun(node, stride);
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

void SimdMemory::loadUniform(const ir::Node& node) {
  llvm::Value* element = elementIn(node, rowOf(node), emitter_.firstInteger(node.address().x));
  llvm::Type* type = wordType(node);
  Vectors words;
  for (unsigned word = 0; word < node.results.size(); ++word) {
    words.push_back(
        b.CreateAlignedLoad(type, b.CreateConstGEP1_32(type, element, word), llvm::Align(1)));
  }
  defineWords(node, words, nullptr);
}

Vectors SimdMemory::loadPieces(const ir::Node& node, llvm::Value* pointer, unsigned wordsPerLane) {
  llvm::Type* word = wordType(node);
  const unsigned length = pieceLength(word);
  Vectors pieces;
  for (unsigned start = 0; start < lanes_ * wordsPerLane; start += length) {
    pieces.push_back(b.CreateAlignedLoad(llvm::FixedVectorType::get(word, length),
                                         b.CreateConstGEP1_32(word, pointer, start),
                                         llvm::Align(1)));
  }
  return pieces;
}

llvm::Value* SimdMemory::collect(const ir::Node& node, unsigned stride,
                                 llvm::function_ref<llvm::Value*(llvm::Value*)> elementOf) {
  const unsigned bytes = node.access.elementBytes;
  forEachLane(emitter_.splat(b.getTrue()), [&](llvm::Value* lane) {
    llvm::Type* type = llvm::FixedVectorType::get(wordType(node), node.results.size());
    llvm::Value* element = b.CreateAlignedLoad(type, elementOf(lane), llvm::Align(1));
    b.CreateAlignedStore(element, at(stackArea(1), b.CreateMul(lane, b.getInt64(stride * bytes))),
                         llvm::Align(1));
  });
  return stackArea(1);
}

// At an edge the elements are collected first, and the same wide loads follow.
void SimdMemory::loadRun(const ir::Node& node, unsigned stride) {
  const Row row = rowOf(node);
  const auto run = runOf(node, row, lanes_ * stride);
  const auto elementOf = [&](llvm::Value* lane) {
    llvm::Value* step = b.CreateMul(b.CreateTrunc(lane, b.getInt32Ty()), b.getInt32(stride));
    return elementIn(node, row, b.CreateAdd(emitter_.firstInteger(node.address().x), step));
  };
  llvm::Value* pointer = emitter_.branch(
      run.second, Odds::Likely, [&] { return Results{run.first}; },
      [&] { return Results{collect(node, stride, elementOf)}; })[0];

  const unsigned wordsPerLane = node.results.size() * stride;
  const Vectors pieces = loadPieces(node, pointer, wordsPerLane);
  if (const char* ahead = std::getenv("ILIUM_X_PREFETCH");
      ahead && emitter_.kernel.bufferOf(node).space == ir::Space::Global) {
    for (unsigned byte = 0; byte < lanes_ * stride * node.access.elementBytes; byte += 64) {
      llvm::Value* p = at(run.first, byte + std::atoi(ahead));
      if (emitter_.isInLoop()) continue;
      b.CreateIntrinsic(llvm::Intrinsic::prefetch, {b.getPtrTy()},
                        {p, b.getInt32(0), b.getInt32(std::atoi(ahead) % 4), b.getInt32(1)});
    }
  }
  if (stride == 1) packed_.noteLoad(node, pieces);
  defineWords(node, toWords(b, pieces, wordsPerLane), nullptr);
}

llvm::Value* SimdMemory::gatherWord(const ir::Node& node, const Scatter& scatter, unsigned word) {
  llvm::Type* type = wordType(node);
  if (processor_.hasFastGather() && node.access.elementBytes >= 4) {
    llvm::Value* base = b.CreateConstGEP1_32(type, scatter.base, word);
    return b.CreateMaskedGather(emitter_.vectorOf(type),
                                b.CreateGEP(b.getInt8Ty(), base, scatter.offsets), llvm::Align(1));
  }
  llvm::Value* offsets = spill({scatter.offsets}, 0);
  llvm::Value* words = llvm::PoisonValue::get(emitter_.vectorOf(type));
  for (unsigned lane = 0; lane < lanes_; ++lane) {
    llvm::Value* pointer =
        b.CreateConstGEP1_32(type, elementOfLane(scatter, offsets, b.getInt64(lane)), word);
    words = b.CreateInsertElement(words, b.CreateAlignedLoad(type, pointer, llvm::Align(1)), lane);
  }
  return words;
}

// One load for each element, or run of them, beats one gather for each word.
Vectors SimdMemory::loadEachRun(const ir::Node& node, const Scatter& scatter, unsigned run) {
  if (run == lanes_) return loadPieces(node, firstElement(scatter), node.results.size());
  llvm::Type* word = wordType(node);
  llvm::Type* runType = llvm::FixedVectorType::get(word, node.results.size() * run);
  llvm::Value* offsets = spill({scatter.offsets}, 0);
  Vectors runs;
  for (unsigned lane = 0; lane < lanes_; lane += run) {
    runs.push_back(b.CreateAlignedLoad(runType, elementOfLane(scatter, offsets, b.getInt64(lane)),
                                       llvm::Align(1)));
  }
  return regroup(b, runs, pieceLength(word));
}

Vectors SimdMemory::loadCompactly(const ir::Node& node, const Scatter& scatter) {
  const auto collectAll = [&] {
    llvm::Value* offsets = spill({scatter.offsets}, 0);
    return Results{
        collect(node, 1, [&](llvm::Value* lane) { return elementOfLane(scatter, offsets, lane); })};
  };
  llvm::Value* pointer = emitter_.branch(
      areNeighbors(node, scatter, likelyRun(node)), Odds::Even,
      [&] { return Results{firstElement(scatter)}; }, collectAll)[0];
  return loadPieces(node, pointer, node.results.size());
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

  const bool isChecked = node.access.bounds == ir::Bounds::Checked;
  if (!gathers && !isChecked) packed_.noteLoad(node, loaded);
  defineWords(node, gathers ? Vectors(count, loaded[0]) : toWords(b, loaded, count),
              isChecked ? scatter.valid : nullptr);
}

}  // namespace ilium::codegen
