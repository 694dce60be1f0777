#pragma once

#include <unordered_map>

#include "codegen/llvm/common/arithmetic.h"

namespace ilium::codegen {

/// Emits a kernel's body for one thread: each value is a scalar, and each construct plain branches.
class ScalarBody {
 public:
  ScalarBody(const ir::Kernel& kernel, CodeBuilder& builder, Arithmetic& arithmetic,
             KernelHooks& hooks)
      : body_(*kernel.body), b(builder), arithmetic_(arithmetic), hooks_(hooks), values_(kernel) {}

  /// Leaves the builder where the thread has ended.
  void emit() { emitConstruct(body_); }

  llvm::Value* valueOf(ir::Value value);
  llvm::Value* integerOf(ir::Value value) { return arithmetic_.asInteger(valueOf(value)); }
  void define(ir::Value value, llvm::Value* emitted) { values_[value] = emitted; }
  bool isInLoop() const { return loopDepth_ > 0; }

 private:
  using Variables = std::vector<llvm::AllocaInst*>;

  /// Where an Exit or a Repeat goes, and the variables that it sets.
  struct Label {
    llvm::BasicBlock* block = nullptr;
    Variables variables;
  };

  Label newLabel(const char* name, const std::vector<ir::Node*>& members);
  void jumpTo(const Label& label, const ir::Values& operands);
  void defineMembers(const Label& label, const std::vector<ir::Node*>& members);
  void emitRegion(const ir::Region& region);
  void emitPure(const ir::Node& node);
  void emitJump(const ir::Node& node);
  void emitConstruct(const ir::Node& node);

  const ir::Node& body_;
  CodeBuilder& b;
  Arithmetic& arithmetic_;
  KernelHooks& hooks_;
  ir::NodeMap<llvm::Value*> values_;
  std::unordered_map<ir::Value, Label> ends_, headers_;
  unsigned loopDepth_ = 0;
};

}  // namespace ilium::codegen
