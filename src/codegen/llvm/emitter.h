#pragma once

#include <llvm/IR/IRBuilder.h>

#include <unordered_map>

#include "codegen/llvm/arithmetic.h"
#include "codegen/llvm/shuffles.h"
#include "codegen/llvm/vector_plan.h"
#include "ir/kernel.h"

namespace ilium::codegen {

/// Emits a kernel's values and control flow for `lanes` threads at once. A varying value is a
/// vector, any other is the scalar of its first lane, and divergent control flow runs under a mask.
/// With no VectorPlan there is one lane, and all of this reduces to plain scalar code.
class Emitter {
 public:
  Emitter(const ir::Kernel& kernel, LlvmBuilder& builder, Arithmetic& arithmetic,
          const VectorPlan* plan = nullptr);
  virtual ~Emitter() = default;

  ir::Shape shapeOf(ir::Value value) const;
  /// For a value that is not varying.
  llvm::Value* first(ir::Value value);
  llvm::Value* vector(ir::Value value);
  llvm::Value* firstInteger(ir::Value value) { return arithmetic.asInteger(first(value)); }
  llvm::Value* integers(ir::Value value) { return arithmetic.asInteger(vector(value)); }
  /// A Proven coordinate in 64 bits, in a form whose step round a loop LLVM can see.
  llvm::Value* wideCoordinate(ir::Value value);
  bool isInLoop() const { return loopDepth_ > 0; }
  void define(ir::Value value, llvm::Value* emitted) { values_[value] = emitted; }

  /// Null for a value that has a vector of its own, or none.
  const ir::Bundle* bundleOf(ir::Value word) const;
  /// The lanes' elements of these words, one after another as in memory.
  llvm::Value* elementsOf(std::span<const ir::Value> words);
  void define(const ir::Bundle& bundle, llvm::Value* elements) { bundled_[&bundle] = {elements}; }
  /// How many such words one hardware vector holds, but no more than all the lanes have.
  unsigned pieceLength(llvm::Type* word, unsigned wordsPerLane = 1) const;

  /// The active lanes; never empty where an effect is emitted.
  llvm::Value* mask() const { return mask_; }
  llvm::Value* splat(llvm::Value* scalar) { return b.CreateVectorSplat(lanes, scalar); }
  llvm::Type* vectorOf(llvm::Type* type) const { return llvm::FixedVectorType::get(type, lanes); }
  /// One word of a load or a store, as an integer no wider than the element.
  llvm::Type* wordType(const ir::Node& node);
  /// 0, stride, 2 * stride and so on.
  llvm::Constant* steps(llvm::Type* integer, uint64_t stride) const;
  /// A bit for each lane, as an integer.
  llvm::Value* bitsOf(llvm::Value* mask);
  llvm::Value* any(llvm::Value* mask);
  llvm::Value* all(llvm::Value* mask) { return b.CreateIsNull(b.CreateNot(bitsOf(mask))); }
  llvm::Value* both(llvm::Value* x, llvm::Value* y);
  llvm::Value* without(llvm::Value* mask, llvm::Value* subset);

  llvm::BasicBlock* newBlock(const char* name);
  llvm::AllocaInst* stackSlot(llvm::Type* type, unsigned alignment = 4);
  /// A load from memory that does not change while the kernel runs.
  llvm::Value* loadInvariant(llvm::Type* type, llvm::Value* pointer, unsigned alignment);
  /// A Table buffer's contents.
  llvm::GlobalVariable* tableOf(const ir::Buffer& buffer, unsigned addressSpace);
  /// The old word.
  llvm::Value* atomicUpdate(ir::AtomicOp op, llvm::Value* pointer,
                            llvm::ArrayRef<llvm::Value*> data);

  /// `condition ? ifTrue() : ifFalse()`, with a real branch. Both give as many values.
  using Results = llvm::SmallVector<llvm::Value*, 8>;
  using Arm = llvm::function_ref<Results()>;
  enum class Odds { Even, Likely };
  Results branch(llvm::Value* condition, Odds odds, Arm ifTrue, Arm ifFalse);

  const ir::Kernel& kernel;
  LlvmBuilder& b;
  Arithmetic& arithmetic;
  const unsigned lanes;

 protected:
  /// Leaves the builder where all threads have ended.
  void emitBody(llvm::Value* activeLanes);
  /// Puts the variables of control flow into registers; for when the function is complete.
  void promoteVariables();

  /// Called at each use, so that a leaf never has to stay in a register.
  virtual llvm::Value* emitLeaf(const ir::Node& leaf) = 0;
  /// Anything that is neither pure nor control flow.
  virtual void emitEffect(const ir::Node& node) = 0;
  /// Called before a loop goes round, or before a quick one begins.
  virtual void emitLoopCheck() {}
  /// Whether a vector of booleans is cheap to keep as it is.
  virtual bool hasMaskRegisters() const { return true; }

 private:
  llvm::Value* loadedAfresh(llvm::Value* scalar);
  /// Whether a value is a vector of booleans that is best kept in the sign bits of words.
  bool isSignMask(llvm::Value* value) const;
  /// Words whose sign bits are the mask. Their other bits mean nothing.
  llvm::Value* signsOf(llvm::Value* mask);

  struct Bundled {
    llvm::Value* vector = nullptr;
    Vectors words;
    llvm::BasicBlock* wordsBlock = nullptr;  ///< Where it was last taken apart.
  };

  /// A stack slot that stands for a phi.
  struct Variable {
    llvm::AllocaInst* slot = nullptr;
    llvm::Type* type = nullptr;
  };

  struct Construct {
    llvm::BasicBlock* header = nullptr;
    llvm::BasicBlock* after = nullptr;
    std::vector<Variable> results, parameters;
    Variable arrived;     ///< Divergent and escaped: the lanes that have exited it.
    Variable goingRound;  ///< A divergent loop's mask.
    bool hasResults = false;
    unsigned loopDepth = 0;
  };

  bool isDivergent(const ir::Node& construct) const;
  Variable newVariable(llvm::Type* type);
  Variable variableFor(const ir::Node& member);
  llvm::Value* read(const Variable& variable);
  void write(const Variable& variable, llvm::Value* value);
  llvm::Value* valueFor(const Variable& variable, ir::Value value);

  /// `skip` is where control goes once no lane is left in a divergent region.
  void emitRegion(const ir::Region& region, llvm::BasicBlock* skip);
  void emitPure(const ir::Node& node);
  void emitBundle(const ir::Bundle& bundle);
  llvm::Value* wordOf(const ir::Bundle& bundle, ir::Value word);
  void emitConstruct(const ir::Node& node, llvm::BasicBlock* skip);
  void emitUniformJump(const ir::Node& node, llvm::BasicBlock* skip);
  void emitIf(const ir::Node& node, Construct& construct);
  void emitLoop(const ir::Node& node, Construct& construct);
  void emitExit(const ir::Node& exit, llvm::BasicBlock* skip);
  void goRound(const ir::Node& supplier, const Construct& construct);
  void limitBlockSize();
  void skipIfEmpty(llvm::BasicBlock* skip, bool mostlySkips = false);
  void continueIn(llvm::BasicBlock* block);

  const VectorPlan* plan_;
  ir::NodeMap<llvm::Value*> values_;
  std::unordered_map<const ir::Bundle*, Bundled> bundled_;
  std::unordered_map<ir::Value, Construct> constructs_;
  std::vector<llvm::AllocaInst*> variables_;
  llvm::Value* mask_ = nullptr;
  unsigned loopDepth_ = 0;
  llvm::BasicBlock* countedBlock_ = nullptr;
  size_t operationsInBlock_ = 0;
};

}  // namespace ilium::codegen
