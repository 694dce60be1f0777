#include "codegen/llvm/shuffles.h"

namespace ilium::codegen {
namespace {

unsigned lengthOf(llvm::Value* vector) {
  return llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements();
}

template <typename Source>
llvm::Value* shuffle(LlvmBuilder& b, llvm::Value* x, llvm::Value* y, unsigned length,
                     const Source& source) {
  llvm::SmallVector<int, 64> sources;
  for (unsigned position = 0; position < length; ++position)
    sources.push_back(static_cast<int>(source(position)));
  return y != nullptr ? b.CreateShuffleVector(x, y, sources) : b.CreateShuffleVector(x, sources);
}

}  // namespace

Vectors split(LlvmBuilder& b, llvm::Value* vector, unsigned length) {
  if (lengthOf(vector) == length) return {vector};
  Vectors pieces;
  for (unsigned start = 0; start < lengthOf(vector); start += length) {
    pieces.push_back(
        shuffle(b, vector, nullptr, length, [&](unsigned position) { return start + position; }));
  }
  return pieces;
}

llvm::Value* join(LlvmBuilder& b, llvm::ArrayRef<llvm::Value*> pieces) {
  if (pieces.size() == 1) return pieces[0];
  llvm::Value* low = join(b, pieces.take_front(pieces.size() / 2));
  llvm::Value* high = join(b, pieces.drop_front(pieces.size() / 2));
  return shuffle(b, low, high, 2 * lengthOf(low), [](unsigned position) { return position; });
}

Vectors regroup(LlvmBuilder& b, const Vectors& pieces, unsigned length) {
  const size_t joined = std::max(length / lengthOf(pieces[0]), 1U);
  Vectors result;
  for (size_t first = 0; first < pieces.size(); first += joined) {
    result.append(split(b, join(b, llvm::ArrayRef(pieces).slice(first, joined)), length));
  }
  return result;
}

llvm::Value* repeat(LlvmBuilder& b, llvm::Value* vector, unsigned times) {
  const unsigned length = lengthOf(vector);
  return shuffle(b, vector, nullptr, length * times,
                 [&](unsigned position) { return position % length; });
}

Vectors everyNth(LlvmBuilder& b, const Vectors& pieces, unsigned words, unsigned n,
                 unsigned first) {
  if (n == 1) return pieces;
  const unsigned length = lengthOf(pieces[0]);
  if (pieces.size() == 1) return everyNth(b, split(b, pieces[0], length / 2), words, n, first);
  Vectors half;
  for (size_t piece = 0; piece < pieces.size(); piece += 2) {
    half.push_back(shuffle(b, pieces[piece], pieces[piece + 1], length, [&](unsigned position) {
      return (position / words * 2 + first % 2) * words + position % words;
    }));
  }
  return everyNth(b, half, words, n / 2, first / 2);
}

Vectors toWords(LlvmBuilder& b, const Vectors& pieces, unsigned words) {
  if (words == 1) return {join(b, pieces)};
  if (pieces.size() < words)
    return toWords(b, regroup(b, pieces, pieces.size() * lengthOf(pieces[0]) / words), words);
  Vectors result(words);
  for (unsigned parity = 0; parity < 2; ++parity) {
    Vectors half;
    for (size_t piece = 0; piece < pieces.size(); piece += 2) {
      half.push_back(shuffle(b, pieces[piece], pieces[piece + 1], lengthOf(pieces[piece]),
                             [&](unsigned position) { return 2 * position + parity; }));
    }
    const Vectors halfWords = toWords(b, half, words / 2);
    for (unsigned word = 0; word < words / 2; ++word) result[2 * word + parity] = halfWords[word];
  }
  return result;
}

Vectors toPieces(LlvmBuilder& b, const Vectors& words, unsigned length) {
  if (words.size() == 1) return split(b, words[0], length);
  std::array<Vectors, 2> halves;
  for (size_t word = 0; word < words.size(); ++word) halves[word % 2].push_back(words[word]);
  for (Vectors& half : halves) half = toPieces(b, half, length);
  Vectors pieces;
  for (size_t piece = 0; piece < halves[0].size(); ++piece) {
    for (const unsigned start : {0U, length / 2}) {
      pieces.push_back(
          shuffle(b, halves[0][piece], halves[1][piece], length,
                  [&](unsigned position) { return start + position / 2 + position % 2 * length; }));
    }
  }
  return pieces;
}

}  // namespace ilium::codegen
