#include "ir/dead_code.h"

namespace ilium::ir {
namespace {

class DeadCodeRemover {
 public:
  explicit DeadCodeRemover(Kernel& kernel) : live_(kernel), used_(kernel), parent_(kernel) {
    mark(kernel.body);
    findRoots(*kernel.body);
    while (!pending_.empty()) {
      Value node = pending_.back();
      pending_.pop_back();
      markNeedsOf(*node);
    }
    sweep(*kernel.body);
  }

 private:
  void mark(Value node) {
    if (node != nullptr) used_[node] = true;
    keep(node);
  }

  void keep(Value node) {
    if (node == nullptr || live_[node]) return;
    live_[node] = true;
    pending_.push_back(node);
  }

  void findRoots(const Node& construct) {
    for (const Region& region : construct.regions) {
      for (Value node : region) {
        parent_[node] = &construct;
        if (node->has(kEffect)) keep(node);
        findRoots(*node);
      }
    }
  }

  void markNeedsOf(const Node& node) {
    mark(parent_[&node]);
    switch (node.op) {
      case Op::Result:
        mark(node.owner);
        for (Value exit : node.owner->exits) mark(exit->operands[node.index()]);
        return;
      case Op::Parameter:
        mark(node.owner);
        mark(node.owner->operands[node.index()]);
        if (Value repeat = node.owner->repeat()) mark(repeat->operands[node.index()]);
        return;
      case Op::Exit: mark(node.owner); return;
      default: break;
    }
    // A live construct keeps every way out of it. A dead one that jumps has a dead target too.
    for (Value exit : node.exits) mark(exit);
    for (const Region& region : node.regions) mark(region.back());
    if (node.op == Op::Loop || node.op == Op::Repeat) return;
    for (Value operand : node.operands) mark(operand);
  }

  /// Drops the dead ones among `members`, and the operands that `suppliers` have for them.
  void dropDead(std::vector<Node*>& members, std::span<Node* const> suppliers) {
    size_t kept = 0;
    for (size_t number = 0; number < members.size(); ++number) {
      if (!live_[members[number]]) continue;
      for (Node* supplier : suppliers) supplier->operands[kept] = supplier->operands[number];
      members[kept] = members[number];
      members[kept]->attribute = Index(kept);
      ++kept;
    }
    members.resize(kept);
    for (Node* supplier : suppliers) supplier->operands.resize(kept);
  }

  void sweep(Node& node) {
    if (node.op == Op::Load) {
      node.access.wordMask = 0;
      for (Value word : node.results) node.access.wordMask |= int{live_[word]} << word->index();
    }
    if (node.op == Op::Atomic) node.access.wordMask = used_[&node] ? 1 : 0;
    if (!node.has(kConstruct)) return;
    dropDead(node.results, node.exits);
    if (node.op == Op::Loop) {
      std::vector<Node*> suppliers = {&node};
      if (node.repeat() != nullptr) suppliers.push_back(node.repeat());
      dropDead(node.parameters, suppliers);
    }
    for (Region& region : node.regions) {
      std::erase_if(region, [this](Value child) { return !live_[child]; });
      for (Node* child : region) sweep(*child);
    }
  }

  NodeMap<bool> live_;
  NodeMap<bool> used_;  ///< Live for more than its own effect.
  NodeMap<Value> parent_;
  Values pending_;
};

}  // namespace

void removeDeadCode(Kernel& kernel) { const DeadCodeRemover remover(kernel); }

}  // namespace ilium::ir
