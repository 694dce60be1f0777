// The Emitter's bundles. Each is one long vector, as its elements lie in memory.
#include <algorithm>

#include "codegen/llvm/emitter.h"
#include "ir/patterns.h"

namespace ilium::codegen {

const ir::Bundle* Emitter::bundleOf(ir::Value word) const {
  return plan_ != nullptr ? plan_->bundles.holding(word) : nullptr;
}

unsigned Emitter::pieceLength(llvm::Type* word, unsigned wordsPerLane) const {
  const unsigned bits = word->isIntOrIntVectorTy(1) ? 32 : word->getScalarSizeInBits();
  return std::min(lanes * wordsPerLane, plan_->vectorBytes * 8 / bits);
}

llvm::Value* Emitter::elementsOf(std::span<const ir::Value> words) {
  if (const ir::Bundle* bundle = plan_->bundles.find(words)) return bundled_.at(bundle).vector;
  const auto isUniform = [this](ir::Value word) { return shapeOf(word).isUniform(); };
  if (!std::ranges::all_of(words, isUniform)) {
    Vectors vectors;
    for (ir::Value word : words) vectors.push_back(integers(word));
    return join(b, toPieces(b, vectors, pieceLength(vectors[0]->getType())));
  }
  if (std::ranges::count(words, words[0]) == std::ssize(words))
    return b.CreateVectorSplat(lanes * words.size(), loadedAfresh(first(words[0])));
  llvm::Value* element = llvm::PoisonValue::get(
      llvm::FixedVectorType::get(b.getIntNTy(ir::bitsOf(words[0]->type)), words.size()));
  for (size_t number = 0; number < words.size(); ++number)
    element = b.CreateInsertElement(element, firstInteger(words[number]), number);
  return repeat(b, element, lanes);
}

// At the use, which may run less often than the bundle changes.
llvm::Value* Emitter::wordOf(const ir::Bundle& bundle, ir::Value word) {
  Bundled& known = bundled_.at(&bundle);
  if (std::exchange(known.wordsBlock, b.GetInsertBlock()) != b.GetInsertBlock()) {
    known.words = toWords(b, split(b, known.vector, pieceLength(known.vector->getType())),
                          bundle.words.size());
  }
  return known.words[std::ranges::find(bundle.words, word) - bundle.words.begin()];
}

void Emitter::emitBundle(const ir::Bundle& bundle) {
  const auto isFlushed = [](ir::Value word) {
    return word->type == ir::Type::B64 || ir::isFlushed(word);
  };
  llvm::SmallVector<Arithmetic::Operand, 3> operands;
  const unsigned count = bundle.words.size();
  const unsigned length = pieceLength(b.getInt32Ty(), count);
  llvm::SmallVector<Vectors, 3> pieces;
  for (size_t number = 0; number < bundle.last->operands.size(); ++number) {
    const ir::Values words = bundle.operandsAt(number);
    pieces.push_back(split(b, elementsOf(words), length));
    operands.push_back({nullptr, std::ranges::all_of(words, isFlushed)});
  }
  // A piece at a time, or each step of a compound operation would take a register for every piece.
  Vectors results;
  for (size_t piece = 0; piece < pieces[0].size(); ++piece) {
    for (size_t number = 0; number < operands.size(); ++number)
      operands[number].value = pieces[number][piece];
    results.push_back(arithmetic.emit(*bundle.last, operands));
  }
  define(bundle, join(b, results));
}

}  // namespace ilium::codegen
