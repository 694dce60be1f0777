#pragma once

#include <functional>
#include <map>

#include "codegen/llvm/cpu/processor.h"
#include "codegen/llvm/emitter.h"
#include "codegen/llvm/shuffles.h"
#include "ir/analysis/group_steps.h"

namespace ilium::codegen {

/// Emits memory accesses for a vector of threads, choosing by the shape of each address: one scalar
/// access, wide accesses to a run of elements, or one access for each lane.
class SimdMemory {
 public:
  /// Where things are; each is called at every use.
  struct Places {
    std::function<llvm::Value*(uint16_t buffer)> baseOf;
    std::function<llvm::Value*()> shouldStream;
  };

  SimdMemory(Emitter& emitter, const Processor& processor, Places places);

  void load(const ir::Node& node);
  void store(const ir::Node& node);
  void atomic(const ir::Node& node);

 private:
  using Results = Emitter::Results;
  using Odds = Emitter::Odds;

  /// The part of a buffer that x indexes: one row if y is uniform, else all of it.
  struct Row {
    llvm::Value* base;
    llvm::Value* width;  ///< 0 if the row is out of range, and `base` then points at zeros.
  };
  /// The bits that offsets fit, and what they then count.
  enum class Reach : uint8_t { Words8, Bytes16, Any };
  /// Where each lane's element lies. Offsets are safe to read, even where they are not `valid`.
  struct Scatter {
    llvm::Value* base;
    llvm::Value* offsets;
    llvm::Value* valid;
    Reach reach = Reach::Any;
  };

  struct LoadedRun {
    ir::Access access;
    ir::Values address;
    Vectors pieces, words;
    llvm::BasicBlock* block = nullptr;
  };

  // simd_addresses.cpp
  llvm::Value* at(llvm::Value* base, llvm::Value* byteOffset);
  llvm::Value* at(llvm::Value* base, uint64_t byteOffset) {
    return at(base, b.getInt64(byteOffset));
  }
  llvm::Value* zeros();
  /// Brings a scalar or a vector within `limit`, and clears `valid` where a check fails.
  llvm::Value* confine(ir::Bounds bounds, llvm::Value* index, llvm::Value* limit,
                       llvm::Value*& valid);
  /// A scalar coordinate within its limit, in 64 bits.
  llvm::Value* widened(const ir::Node& node, uint8_t axis, llvm::Value* coordinate);
  Row rowOf(const ir::Node& node);
  /// The element at a scalar x, or zeros if it is out of range.
  llvm::Value* elementIn(const ir::Node& node, const Row& row, llvm::Value* x);
  /// Whether every lane reaches the same element.
  bool isOnePlace(const ir::Node& node) const;
  /// How many elements apart neighbouring lanes are, if that is small and known; else 0.
  unsigned strideOf(const ir::Node& node) const;
  /// Whether lanes read down a column of words, which a device's copy may hold side by side.
  bool mayBeTurned(const ir::Node& node) const;
  /// How many rows apart they are, if a load is best made down a column; else 0.
  unsigned rowStrideOf(const ir::Node& load) const;
  /// The x of a run with its gaps, and how many elements after that the load begins.
  std::pair<ir::Value, unsigned> startOfRun(const ir::Node& load) const;
  void findProvenGaps(const ir::Region& region);
  /// The element at `firstX`, and whether all `elements` from it on are in range.
  std::pair<llvm::Value*, llvm::Value*> runOf(const ir::Node& node, const Row& row,
                                              llvm::Value* firstX, unsigned elements);
  Scatter scatterOf(const ir::Node& node);
  /// How many lanes at a time are likely to reach neighbouring elements; 1 if none are.
  unsigned likelyRun(const ir::Node& node) const;
  /// Whether each `run` lanes really do.
  llvm::Value* areNeighbors(const ir::Node& node, const Scatter& scatter, unsigned run);
  llvm::Value* firstElement(const Scatter& scatter);
  /// Puts vectors on the stack, one after another, so that single lanes can be read back.
  llvm::Value* spill(const Vectors& vectors, unsigned area);
  llvm::Value* stackArea(unsigned area);
  llvm::Value* laneOf(llvm::Value* spilled, llvm::Type* type, llvm::Value* lane);
  /// `offsets` is where those of `scatter` were spilled.
  llvm::Value* elementOfLane(const Scatter& scatter, llvm::Value* offsets, llvm::Value* lane);
  /// Calls `emit` with every `step`th lane and its element, in straight-line code.
  void forEachElement(const Scatter& scatter, unsigned step,
                      llvm::function_ref<void(unsigned lane, llvm::Value* element)> emit);
  /// `bits` has one for each lane to visit.
  void forEachLane(llvm::Value* bits, llvm::function_ref<void(llvm::Value* lane)> emit);
  /// Emits `body(arguments)`. In a very long kernel that is a function, which accesses of the same
  /// `kind` and form share, so `body` may use no other value.
  void emitLoops(const char* kind, const ir::Node& node, const Results& arguments,
                 llvm::function_ref<void(const Results&)> body);

  // simd_loads.cpp
  void loadUniform(const ir::Node& node);
  void loadRun(const ir::Node& node, unsigned stride);
  void loadColumn(const ir::Node& node, unsigned rowStride);
  void loadScattered(const ir::Node& node);
  /// Copies each lane's element with a scalar loop.
  void collect(const ir::Node& node, llvm::Value* into,
               llvm::function_ref<llvm::Value*(llvm::Value* lane)> elementOf);
  /// Gives where they are then.
  llvm::Value* collectScattered(const ir::Node& node, const Scatter& scatter);
  Vectors loadElements(const ir::Node& node, llvm::Value* firstX, unsigned perLane);
  void prefetchAfter(const ir::Node& node, llvm::Value* start, unsigned bytes);
  Vectors loadPieces(const ir::Node& node, llvm::Value* pointer, unsigned wordsPerLane);
  Vectors loadCompactly(const ir::Node& node, const Scatter& scatter);
  Vectors loadEachRun(const ir::Node& node, const Scatter& scatter, unsigned run);
  llvm::Value* gatherWord(const ir::Node& node, const Scatter& scatter, unsigned word);
  void definePieces(const ir::Node& node, const Vectors& pieces, llvm::Value* valid);
  void defineWords(const ir::Node& node, const Vectors& words, llvm::Value* valid);

  // simd_stores.cpp
  Vectors piecesToStore(const ir::Node& node);
  void storePieces(const ir::Node& node, llvm::Value* pointer, const Vectors& pieces);
  void storeUnderMask(const ir::Node& node, llvm::Value* pointer, const Vectors& pieces);
  void storeEveryLane(const ir::Node& node, const Scatter& scatter, const Vectors& pieces);
  void storeEveryRun(const ir::Node& node, const Scatter& scatter, const Vectors& pieces,
                     unsigned run);
  void storeSomeLanes(const ir::Node& node, const Scatter& scatter, const Vectors& pieces);
  llvm::Value* updateAlone(ir::AtomicOp op, llvm::Value* pointer, const Results& data);

  // simd_private.cpp
  void accessPrivate(const ir::Node& node);

  Emitter& emitter_;
  LlvmBuilder& b;
  const Processor& processor_;
  Places places_;
  const unsigned lanes_;
  std::map<unsigned, ir::Divergence, std::greater<>> inShorterVectors_;  ///< By their length.
  LoadedRun lastRun_;
  ir::NodeMap<bool> dependsOnData_;
  ir::NodeMap<bool> hasProvenGaps_;
  ir::GroupSteps groupSteps_;
  bool savesCode_ = false;    ///< There are too many accesses to spell each lane out.
  bool sharesLoops_ = false;  ///< And too many for a loop each: LLVM would take quadratic time.
  std::vector<bool> isRead_;  ///< For each buffer.
  std::array<llvm::Value*, 3> stackAreas_ = {};
};

}  // namespace ilium::codegen
