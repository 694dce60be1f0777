#pragma once

#include "codegen/llvm/simd/simd_context.h"

namespace ilium::codegen {

/// The part of a buffer that x indexes: one row if y is uniform, else all of it.
struct Row {
  llvm::Value* base;
  llvm::Value* width;  ///< 0 if the row is out of range, and `base` then points at zeros.
};

/// What all the offsets of an access fit: an 8-bit count of words, a 16-bit count of bytes, or
/// neither.
enum class OffsetRange : uint8_t { Words8, Bytes16, Any };

/// Where each lane's element lies. Offsets are safe to read, even where they are not `valid`.
struct Scatter {
  llvm::Value* base;
  llvm::Value* offsets;
  llvm::Value* valid;
  OffsetRange range = OffsetRange::Any;
};

/// From an address in the IR, with its bounds checks, to pointers and offsets that are safe to use.
class Pointers : SimdContext {
 public:
  explicit Pointers(const SimdContext& context) : SimdContext(context) {}

  Row rowOf(const ir::Node& node);
  /// The element at a scalar x, or zeros if it is out of range.
  llvm::Value* elementIn(const ir::Node& node, const Row& row, llvm::Value* x);
  /// The element at `firstX`, and whether all `elements` from it on are in range.
  std::pair<llvm::Value*, llvm::Value*> runOf(const ir::Node& node, const Row& row,
                                              llvm::Value* firstX, unsigned elements);
  Scatter scatterOf(const ir::Node& node);
  /// Whether each `run` lanes reach neighbouring elements.
  llvm::Value* areNeighbors(const ir::Node& node, const Scatter& scatter, unsigned run);
  llvm::Value* firstElement(const Scatter& scatter);

 private:
  llvm::Value* zeros();
  /// Brings a scalar or a vector within `limit`, and clears `valid` where a check fails.
  llvm::Value* confine(ir::Bounds bounds, llvm::Value* index, llvm::Value* limit,
                       llvm::Value*& valid);
  /// A scalar coordinate within its limit, in 64 bits.
  llvm::Value* widened(const ir::Node& node, uint8_t axis, llvm::Value* coordinate);
};

}  // namespace ilium::codegen
