// Unrolls loops that take a small, constant number of turns. Their counters become constants, so
// the addresses made from them get a known shape, and fewer barriers are needed for lock step.
#include <algorithm>
#include <optional>
#include <unordered_map>

#include "ir/fold.h"
#include "ir/passes/passes.h"
#include "ir/rewriter.h"

namespace ilium::ir {
namespace {

constexpr size_t kMaxTurns = 32;
constexpr size_t kMaxNodes = 256;
constexpr size_t kMaxNodesWithLocalMemory = 4096;

/// Runs the constant part of a loop.
class TurnCounter {
 public:
  /// How often the loop's region starts, if that is certainly at most `limit`.
  static std::optional<size_t> count(const Node& loop, const Values& first, size_t limit) {
    TurnCounter counter;
    for (Value parameter : loop.parameters) {
      Value value = first[parameter->immediate];
      if (value->isConstant()) counter.known_[parameter] = value->immediate;
    }
    for (size_t turn = 1; turn <= limit; ++turn) {
      if (counter.leaves(loop)) return turn;
      counter.advance(loop);
    }
    return std::nullopt;
  }

 private:
  std::optional<uint64_t> bitsOf(Value value) const {
    if (value->isConstant()) return value->immediate;
    const auto found = known_.find(value);
    return found == known_.end() ? std::nullopt : std::optional(found->second);
  }

  void compute(const Node& node) {
    OperandBits operands = {};
    for (size_t number = 0; number < node.operands.size(); ++number) {
      const auto bits = bitsOf(node.operands[number]);
      if (!bits) return;
      operands[number] = *bits;
    }
    if (const auto bits = evaluate(node, operands)) known_[&node] = *bits;
  }

  bool leaves(const Node& loop) {
    for (Value node : loop.regions[0]) {
      if (node->has(kPure)) compute(*node);
      const auto condition = node->op == Op::If ? bitsOf(node->operands[0]) : std::nullopt;
      if (!condition) continue;
      const Region& arm = node->regions[*condition != 0 ? 0 : 1];
      const auto rejoins = [&](const Node& inner) {
        return inner.op == Op::Exit && inner.owner == node;
      };
      const auto mayRejoin = [&](Value child) { return contains(*child, rejoins); };
      if (std::ranges::none_of(arm, mayRejoin)) return true;
    }
    return false;
  }

  void advance(const Node& loop) {
    std::unordered_map<Value, uint64_t> next;
    for (Value parameter : loop.parameters) {
      const auto bits = bitsOf(loop.repeat()->operands[parameter->immediate]);
      if (bits) next[parameter] = *bits;
    }
    known_ = std::move(next);
  }

  std::unordered_map<Value, uint64_t> known_;
};

class Unroller : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  size_t turnLimit(const Node& loop) const {
    size_t nodes = 0;
    size_t budget = kMaxNodes;
    walk(loop, [&](const Node& node) {
      ++nodes;
      if (node.op == Op::Load && source.bufferOf(node).space == Space::Local) {
        budget = kMaxNodesWithLocalMemory;
      }
    });
    return std::min(kMaxTurns + 1, budget / copies_ / nodes);
  }

  void rewrite(const Node& old) override {
    if (old.op != Op::Loop || old.immediate == kCold || old.repeat() == nullptr) return copy(old);
    if (build.operations() > kMaxOperations / 8) return copy(old);
    Values parameters = supply(old);
    const auto turns = TurnCounter::count(old, parameters, turnLimit(old));
    if (!turns) return copy(old);

    const Region turn(old.regions[0].begin(), old.regions[0].end() - 1);
    copies_ *= *turns;
    beginBlockInPlaceOf(old);
    for (size_t number = 0; number < *turns && build.isReachable(); ++number) {
      if (number > 0) parameters = supply(*old.repeat());
      define(old.parameters, parameters);
      rewriteRegion(turn);
    }
    endInPlaceOf(old);
    copies_ /= *turns;
  }

  size_t copies_ = 1;  ///< Of the code at hand, through the loops around it.
};

}  // namespace

Kernel unrollLoops(const Kernel& kernel) { return Unroller(kernel).run(); }

}  // namespace ilium::ir
