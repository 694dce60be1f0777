#pragma once

#include "ir/kernel.h"

namespace ilium::ir {

/// Where each node stands among the constructs. A result stands where its owner does, a loop's
/// parameter inside the loop, and a leaf outside everything.
class Nesting {
 public:
  explicit Nesting(const Kernel& kernel) : places_(kernel) { visit(*kernel.body, nullptr, 0); }

  /// Null for the body and for leaves.
  Value parentOf(Value node) const { return places_[node].parent; }
  /// How many loops lie around it.
  unsigned loopDepthOf(Value node) const { return places_[node].loopDepth; }
  bool encloses(Value construct, Value node) const {
    return places_[construct].first < places_[node].first &&
           places_[node].first <= places_[construct].last;
  }
  /// Whether `earlier`, with all that it holds, stands before `later` in the text.
  bool precedes(Value earlier, Value later) const {
    return places_[earlier].last < places_[later].first;
  }

 private:
  struct Place {
    Value parent = nullptr;
    uint32_t first = 0, last = 0;  ///< Of the node and what it holds, in program order.
    unsigned loopDepth = 0;
  };

  void visit(const Node& node, Value parent, unsigned loopDepth) {
    const uint32_t first = ++count_;
    const unsigned inside = loopDepth + (node.op == Op::Loop ? 1 : 0);
    for (Value parameter : node.parameters) visit(*parameter, &node, inside);
    for (const Region& region : node.regions) {
      for (Value child : region) visit(*child, &node, inside);
    }
    places_[&node] = {parent, first, count_, loopDepth};
    for (Value result : node.results) places_[result] = places_[&node];
  }

  NodeMap<Place> places_;
  uint32_t count_ = 0;
};

/// Whether no thread that takes this arm of an If comes out at the If's end.
inline bool alwaysJumps(const Node& branch, size_t arm) {
  const auto rejoins = [&](const Node& node) {
    return node.op == Op::Exit && node.owner == &branch;
  };
  for (Value node : branch.regions[arm]) {
    if (contains(*node, rejoins)) return false;
  }
  return true;
}

}  // namespace ilium::ir
