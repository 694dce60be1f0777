// Load sinking. A Radeon fetched best in one batch, so kernels load all their inputs before they
// use any. On a CPU those would not fit the registers, and would be spilled. A load of neighbouring
// elements can wait until its first use, if nothing writes its buffer.
//
//   a = load p          a = load p
//   b = load q     =>   x = f(a)
//   x = f(a)            b = load q
//   y = g(x, b)         y = g(x, b)
#include <algorithm>
#include <map>

#include "ir/analysis/divergence.h"
#include "ir/opt/passes.h"
#include "ir/rewriter.h"

namespace ilium::ir {
namespace {

class LoadSinker : public Rewriter {
 public:
  explicit LoadSinker(const Kernel& kernel)
      : Rewriter(kernel),
        divergence_(Divergence::inVector(kernel, 4)),
        position_(kernel),
        firstUse_(kernel) {
    uint32_t position = 0;
    walk(*kernel.body, [&](const Node& node) {
      position_[&node] = ++position;
      for (Value operand : node.operands) {
        if (operand->op == Op::Result && firstUse_[operand->owner] == 0)
          firstUse_[operand->owner] = position;
      }
    });
  }

 private:
  // Only loads of neighbouring elements sink. Any other address is a vector, which would stay live
  // in place of the loaded value, or shares its arithmetic with the load beside it.
  bool canWait(const Node& node) const {
    return node.op == Op::Load && source.bufferOf(node).readOnly &&
           divergence_.reachesNeighbors(node.address());
  }

  void rewriteRegion(const Region& region) override {
    Region order;
    std::multimap<uint32_t, Node*> waiting;  // By first use.
    for (auto node = region.begin(); node != region.end(); ++node) {
      if (canWait(**node)) {
        waiting.emplace(firstUse_[*node], *node);
        continue;
      }
      const auto due =
          node + 1 == region.end() ? waiting.end() : waiting.lower_bound(position_[node[1]]);
      std::for_each(waiting.begin(), due, [&](const auto& load) { order.push_back(load.second); });
      waiting.erase(waiting.begin(), due);
      order.push_back(*node);
    }
    Rewriter::rewriteRegion(order);
  }

  Divergence divergence_;
  NodeMap<uint32_t> position_, firstUse_;
};

}  // namespace

bool sinkLoads(Kernel& kernel, const Target& target) {
  if (!target.runsInLanes()) return false;
  kernel = LoadSinker(kernel).run();
  return true;
}

}  // namespace ilium::ir
