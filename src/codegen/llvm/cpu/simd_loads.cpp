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

// At an edge, a scalar loop lays the elements out on the stack, and the same wide loads follow.
void SimdMemory::loadRun(const ir::Node& node, unsigned stride) {
  const Row row = rowOf(node);
  const auto [start, fits] = runOf(node, row, lanes_ * stride);
  const unsigned bytes = node.access.elementBytes;
  llvm::Value* pointer = emitter_.branch(
      fits, Odds::Likely, [start = start] { return Results{start}; },
      [&] {
        llvm::Value* firstX = emitter_.firstInteger(node.address().x);
        forEachLane(emitter_.splat(b.getTrue()), [&](llvm::Value* lane) {
          llvm::Value* step = b.CreateMul(b.CreateTrunc(lane, b.getInt32Ty()), b.getInt32(stride));
          llvm::Value* element =
              b.CreateAlignedLoad(b.getIntNTy(bytes * 8),
                                  elementIn(node, row, b.CreateAdd(firstX, step)), llvm::Align(1));
          b.CreateAlignedStore(element, at(stackArea(0), b.CreateMul(step, b.getInt32(bytes))),
                               llvm::Align(1));
        });
        return Results{stackArea(0)};
      })[0];

  const unsigned wordsPerLane = node.results.size() * stride;
  const Vectors pieces = loadPieces(node, pointer, wordsPerLane);
  if (stride == 1) packed_.noteLoad(node, pieces);
  defineWords(node, toWords(b, pieces, wordsPerLane), nullptr);
}

llvm::Value* SimdMemory::gatherWord(const ir::Node& node, const Scatter& scatter, unsigned word) {
  llvm::Type* type = wordType(node);
  llvm::Value* base = b.CreateConstGEP1_32(type, scatter.base, word);
  if (processor_.hasFastGather() && node.access.elementBytes >= 4) {
    return b.CreateMaskedGather(emitter_.vectorOf(type),
                                b.CreateGEP(b.getInt8Ty(), base, scatter.offsets), llvm::Align(1));
  }
  llvm::Value* offsets = spill({scatter.offsets}, 0);
  llvm::Value* words = llvm::PoisonValue::get(emitter_.vectorOf(type));
  for (unsigned lane = 0; lane < lanes_; ++lane) {
    llvm::Value* offset =
        laneOf(offsets, scatter.offsets->getType()->getScalarType(), b.getInt64(lane));
    words = b.CreateInsertElement(
        words, b.CreateAlignedLoad(type, at(base, offset), llvm::Align(1)), lane);
  }
  return words;
}

// One load for each element beats one gather for each word.
Vectors SimdMemory::loadEachLane(const ir::Node& node, const Scatter& scatter) {
  llvm::Type* word = wordType(node);
  llvm::Type* elementType = llvm::FixedVectorType::get(word, node.results.size());
  llvm::Value* offsets = spill({scatter.offsets}, 0);
  const unsigned lanesPerPiece = pieceLength(word) / node.results.size();
  Vectors pieces;
  Vectors elements;
  for (unsigned lane = 0; lane < lanes_; ++lane) {
    llvm::Value* offset =
        laneOf(offsets, scatter.offsets->getType()->getScalarType(), b.getInt64(lane));
    elements.push_back(b.CreateAlignedLoad(elementType, at(scatter.base, offset), llvm::Align(1)));
    if (elements.size() == lanesPerPiece) pieces.push_back(join(b, std::exchange(elements, {})));
  }
  return pieces;
}

void SimdMemory::loadScattered(const ir::Node& node) {
  const Scatter scatter = scatterOf(node);
  const unsigned count = node.results.size();
  const bool gathers = std::has_single_bit(node.access.wordMask);
  const unsigned onlyWord = std::countr_zero(node.access.wordMask);
  const Vectors loaded = emitter_.branch(
      areNeighbors(node, scatter), Odds::Even,
      [&] {
        const Vectors pieces = loadPieces(node, firstElement(scatter), count);
        return gathers ? Vectors{toWords(b, pieces, count)[onlyWord]} : pieces;
      },
      [&] {
        return gathers ? Vectors{gatherWord(node, scatter, onlyWord)} : loadEachLane(node, scatter);
      });

  const bool isChecked = node.access.bounds == ir::Bounds::Checked;
  if (!gathers && !isChecked) packed_.noteLoad(node, loaded);
  defineWords(node, gathers ? Vectors(count, loaded[0]) : toWords(b, loaded, count),
              isChecked ? scatter.valid : nullptr);
}

}  // namespace ilium::codegen
