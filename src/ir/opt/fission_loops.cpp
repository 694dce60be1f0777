// Loop fission, to relieve register pressure. A Radeon had registers for dozens of sums in each
// thread, and a CPU has not. A loop with no effects that reads only constant memory can run several
// times instead, each time for as many of its sums as fit. Each copy gives some of the results, and
// what they do not need is dead code.
//
//   s, t = loop { s += a[i] * b[i]; t += a[i] * c[i] }   =>   s = loop { s += a[i] * b[i] }
//                                                             t = loop { t += a[i] * c[i] }
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "ir/analysis/bundles.h"
#include "ir/opt/passes.h"
#include "ir/rewriter.h"
#include "support/numbers.h"

namespace ilium::ir {
namespace {

class LoopSplitter : public Rewriter {
 public:
  LoopSplitter(const Kernel& kernel, const Target& target)
      : Rewriter(kernel),
        registers_(target.vectorRegisters),
        costs_(target.costs),
        divergence_(Divergence::inVector(kernel, 4)),
        bundles_(kernel, divergence_),
        loopOf_(kernel) {}

 private:
  /// All that one copy of the loop computes.
  using Part = std::unordered_set<Value>;

  void rewrite(const Node& old) override {
    const std::vector<Part> parts = canSplit(old) ? bestParts(old) : std::vector<Part>();
    // The copies must not take a kernel that is within the limit past it.
    if (parts.empty() || build.operations() + source.nodes.size() > kMaxOperations / 2)
      return copy(old);
    Values results(old.results.size());
    for (const Part& part : parts) {
      copy(old);
      if (!build.isReachable()) return;
      for (size_t number = 0; number < results.size(); ++number) {
        if (results[number] == nullptr || part.contains(old.exits[0]->operands[number]))
          results[number] = mapped(old.results[number]);
      }
    }
    define(old.results, results);
  }

  bool canSplit(const Node& loop) const {
    const auto isObstacle = [&](const Node& node) {
      return node.has(kEffect) || (node.op == Op::Load && !source.bufferOf(node).readOnly) ||
             (node.has(kConstruct) && &node != &loop &&
              (node.op != Op::If || !node.results.empty()));
    };
    return canDuplicateLoop(loop) && loop.exits.size() == 1 && !divergence_.isDivergent(loop) &&
           !contains(loop, isObstacle);
  }

  bool isVarying(Value value) const { return divergence_.shapeOf(value).isVarying(); }

  /// A bundle takes one register, and one instruction, for all its words.
  bool standsForItself(Value value) const {
    const Bundle* bundle = bundles_.holding(value);
    return bundle == nullptr || bundle->words[0] == value;
  }

  Part partFor(const Node& loop, std::span<const Value> sums) const {
    Part part;
    Values pending;
    for (Value sum : sums) {
      const Bundle* bundle = bundles_.holding(sum);
      for (Value word : bundle != nullptr ? bundle->words : Values{sum}) pending.push_back(word);
    }
    while (!pending.empty()) {
      Value value = pending.back();
      pending.pop_back();
      if (loopOf_[value] != &loop || !part.insert(value).second) continue;
      if (value->op == Op::Parameter) pending.push_back(loop.repeat()->operands[value->index()]);
      const Values& operands = (value->op == Op::Result ? value->owner : value)->operands;
      pending.insert(pending.end(), operands.begin(), operands.end());
    }
    return part;
  }

  size_t costOfPart(const Part& part) const {
    size_t cost = 0;
    for (Value value : part) {
      if (value->op == Op::Parameter || !standsForItself(value)) continue;
      if (value->op != Op::Result) {
        cost += costs_.of(*value);
        continue;
      }
      cost += isVarying(value) && bundles_.holding(value) == nullptr ? costs_.transposedWord : 1;
      const Address address = value->owner->address();
      if (isVarying(address.x) || isVarying(address.y)) cost += costs_.gatheredWord;
    }
    return cost;
  }

  /// Brings together the sums that start from the same load, varying or not.
  Values sortedByLoad(const Node& loop, Values sums, bool varying) const {
    std::unordered_map<Value, uint32_t> firstLoads;
    const auto firstLoadOf = [&](Value value) {
      return firstLoads.contains(value) ? firstLoads.at(value) : UINT32_MAX;
    };
    for (Value node : loop.regions[0]) {
      uint32_t first = UINT32_MAX;
      for (Value operand : node->operands) first = std::min(first, firstLoadOf(operand));
      firstLoads[node] = first;
      for (Value word : node->results)
        firstLoads[word] = isVarying(word) == varying ? word->id : first;
    }
    std::ranges::stable_sort(
        sums, {}, [&](Value sum) { return firstLoadOf(loop.repeat()->operands[sum->index()]); });
    return sums;
  }

  /// None if the sums fit, or if the copies would repeat too much.
  std::vector<Part> bestParts(const Node& loop) {
    constexpr size_t kMaxParts = 8;
    constexpr size_t kMaxCost = 4096;  // Bounds the code that the copies add.
    Values sums;
    for (Value parameter : loop.parameters) {
      if (isVarying(parameter) && standsForItself(parameter)) sums.push_back(parameter);
    }
    const size_t count = divideUp(sums.size(), registers_ * costs_.sumRegisterPercent / 100);
    if (count < 2 || count > kMaxParts) return {};
    walk(loop, [&](const Node& node) {
      if (&node == &loop) return;
      loopOf_[&node] = &loop;
      for (Value result : node.results) loopOf_[result] = &loop;
    });
    for (Value parameter : loop.parameters) loopOf_[parameter] = &loop;

    const size_t wholeCost = costOfPart(partFor(loop, sums));
    if (wholeCost > kMaxCost) return {};
    std::vector<Part> best;
    size_t leastCost = wholeCost + costs_.spilledSum * sums.size();
    for (const bool varying : {false, true}) {
      const Values order = sortedByLoad(loop, sums, varying);
      std::vector<Part> parts;
      size_t cost = 0;
      for (size_t number = 0; number < count; ++number) {
        parts.push_back(partFor(loop, {&order[order.size() * number / count],
                                       order.data() + order.size() * (number + 1) / count}));
        cost += costOfPart(parts.back());
      }
      if (cost < leastCost) std::tie(best, leastCost) = std::pair(std::move(parts), cost);
    }
    return best;
  }

  unsigned registers_;
  const Costs& costs_;
  Divergence divergence_;
  Bundles bundles_;
  NodeMap<Value> loopOf_;
};

}  // namespace

bool fissionLoops(Kernel& kernel, const Target& target) {
  const auto hasManySums = [&](const Node& node) {
    return node.parameters.size() > target.vectorRegisters / 2;
  };
  if (!target.runsInLanes() || !contains(*kernel.body, hasManySums)) return false;
  kernel = LoopSplitter(kernel, target).run();
  return true;
}

}  // namespace ilium::ir
