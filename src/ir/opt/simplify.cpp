// If-conversion of short branches, and removal of loop parameters that never change. The Builder
// simplifies one operation at a time; these need a view of a whole construct. Both arms of an If
// may run because pure operations never trap.
//
//   r = if (c) { exit a + 1 } else { exit b }   =>   r = select c, a + 1, b
//   loop p from x { use p; repeat p }           =>   loop { use x }
#include <algorithm>
#include <utility>

#include "ir/opt/passes.h"
#include "ir/rewriter.h"

namespace ilium::ir {
namespace {

/// Whether running both arms and selecting is cheaper than branching.
bool isShortChoice(const Node& node, size_t budget) {
  if (node.op != Op::If) return false;
  size_t operations = node.results.size();
  for (const Region& arm : node.regions) {
    const auto isCheap = [](Value child) {
      return child->has(kPure) && !child->has(kCostly | kApproximate);
    };
    if (arm.back()->op != Op::Exit || arm.back()->owner != &node) return false;
    if (!std::all_of(arm.begin(), arm.end() - 1, isCheap)) return false;
    operations += arm.size() - 1;
  }
  return operations <= budget;
}

class Simplifier : public Rewriter {
 public:
  Simplifier(const Kernel& kernel, const Costs& costs) : Rewriter(kernel), costs_(costs) {}

 private:
  void rewrite(const Node& old) override {
    if (!isShortChoice(old, costs_.selectBudget)) return copy(old);
    for (const Region& arm : old.regions) {
      std::for_each(arm.begin(), arm.end() - 1, [this](Value child) { copy(*child); });
    }
    for (Value result : old.results) {
      const auto from = [&](size_t arm) {
        return mapped(old.regions[arm].back()->operands[result->index()]);
      };
      define(result, build.select(mapped(old.operands[0]), from(0), from(1)));
    }
  }

  void receive(const Node& construct, Op member, const Values& values) override {
    Rewriter::receive(construct, member, values);
    if (member != Op::Parameter || construct.repeat() == nullptr) return;
    for (Value parameter : construct.parameters) {
      if (neverChanges(*parameter)) {
        define(parameter, mapped(construct.operands[parameter->index()]));
      }
    }
  }

  bool neverChanges(const Node& parameter) {
    Value first = parameter.owner->operands[parameter.index()];
    Value next = parameter.owner->repeat()->operands[parameter.index()];
    if (next == &parameter || next == first) return true;
    // Adding (0, 1) to a float coordinate leaves x alone, but only its first value shows that.
    return next->op == Op::FAdd && next->operands[0] == &parameter &&
           next->operands[1]->isConstant(0) &&
           build.with(Op::FAdd, mapped(first), 0) == mapped(first);
  }

  const Costs& costs_;
};

size_t sizeOf(const Kernel& kernel) {
  size_t size = 0;
  walk(*kernel.body, [&](const Node& node) { size += 1 + node.operands.size(); });
  return size;
}

}  // namespace

// Iterates to a fixed point, since each rebuild can expose more folding.
bool simplify(Kernel& kernel, const Target& target) {
  constexpr int kMaxRounds = 8;
  size_t size = sizeOf(kernel);
  for (int round = 0; round < kMaxRounds; ++round) {
    kernel = Simplifier(kernel, target.costs).run();
    const size_t before = std::exchange(size, sizeOf(kernel));
    if (size == before) break;
  }
  return true;
}

}  // namespace ilium::ir
