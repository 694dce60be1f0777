#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "codegen/llvm/cpu/shuffles.h"
#include "codegen/llvm/emitter.h"

namespace ilium::codegen {

/// Where a kernel treats the words of an element alike, it can compute on them as they lie in
/// memory, with no transposing either way. This emits such a second form of a store's data, and
/// leaves the first to die.
class PackedForm {
 public:
  explicit PackedForm(Emitter& emitter) : emitter_(emitter) {}

  void noteLoad(const ir::Node& load, Vectors pieces) { loads_[&load] = std::move(pieces); }

  /// The pieces of memory, each of `length` words, that hold these words; or none.
  Vectors piecesOf(std::span<const ir::Value> words, unsigned length);

 private:
  bool isPackable(const ir::Values& words);
  bool areUniform(const ir::Values& words) const;
  bool areOneLoad(const ir::Values& words) const;
  const Vectors& emit(const ir::Values& words, unsigned length);
  Vectors emitOperation(const ir::Values& words, unsigned length);

  Emitter& emitter_;
  std::unordered_map<ir::Value, Vectors> loads_;
  std::map<ir::Values, bool> packable_;  ///< For the store at hand, like the next.
  std::map<ir::Values, Vectors> emitted_;
  size_t visits_ = 0, allVisits_ = 0;
};

}  // namespace ilium::codegen
