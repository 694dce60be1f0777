#pragma once

#include "ir/builder.h"
#include "ir/kernel.h"

namespace ilium::ir {

/// The base of most passes: copies a kernel through a Builder, which simplifies on the way. A pass
/// overrides `rewrite` for the nodes that it changes. "Old" nodes are those of the source.
class Rewriter {
 public:
  explicit Rewriter(const Kernel& source);
  virtual ~Rewriter() = default;

  Kernel run();

 protected:
  /// Emits the new form of an old node, and defines its value or its results.
  virtual void rewrite(const Node& old) { copy(old); }

  /// The operands that a construct's exits, or a loop and its Repeat, give in the new kernel.
  /// `supplier` is the old Exit, Loop or Repeat.
  virtual Values supply(const Node& supplier) { return mapped(supplier.operands); }
  /// Defines the old results or parameters of `construct` from what `supply` gave.
  virtual void receive(const Node& construct, Op member, const Values& values);

  virtual void rewriteRegion(const Region& region);

  void copy(const Node& old);
  /// Copies a Load, Store or Atomic, with `access` in place of its own.
  void copyAccess(const Node& old, const Access& access);
  /// Begins the Block that the exits of `old` will leave. `endInPlaceOf` ends it.
  void beginBlockInPlaceOf(const Node& old) { constructs_[&old] = build.beginBlock(); }
  void endInPlaceOf(const Node& old);
  /// Copies a loop, and marks it and the loops inside it with Role::Cold.
  void copyAsCold(const Node& loop);

  Value mapped(Value old);
  Values mapped(std::span<const Value> old);
  Address mapped(const Address& old);
  void define(Value old, Value replacement) { values_[old] = replacement; }
  void define(const std::vector<Node*>& old, std::span<const Value> replacements);

  const Kernel& source;
  Builder build;

 private:
  void copyConstruct(const Node& old);

  NodeMap<Value> values_;
  NodeMap<Node*> constructs_;
  bool isCold_ = false;
};

/// Whether a node is a loop of which a pass may make two versions: hot, not huge, and left only
/// through its own exits.
bool canDuplicateLoop(const Node& node);

}  // namespace ilium::ir
