// IL's plain product gives 0 for 0 x anything, which costs two comparisons and a select. But
// fma(a, b, +0) is either right or NaN, and so is all that plain arithmetic makes of it. So code
// with no effects runs with that, and runs again the exact way only if a NaN comes out of it.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "ir/passes/passes.h"
#include "ir/patterns.h"
#include "ir/rewriter.h"

namespace ilium::ir {
namespace {

using ValueSet = std::unordered_set<Value>;

/// Where the operand of a node goes, or null if a NaN in it would not stay a NaN.
Value successorOf(const Node& node, size_t operand) {
  switch (node.op) {
    case Op::Loop: return node.parameters[operand];
    case Op::Repeat: return node.owner->parameters[operand];
    case Op::Exit: return node.owner->results[operand];
    case Op::Select: return operand > 0 ? &node : nullptr;
    case Op::Flush: return &node;
    case Op::FMin:
    case Op::FMax: return nullptr;
    default: {
      const bool changesSign = negatedFloat(&node) != nullptr || absoluteFloat(&node) != nullptr;
      return changesSign || (node.has(kReadsFloat) && node.has(kWritesFloat)) ? &node : nullptr;
    }
  }
}

bool isDearProduct(Value node) {
  return node->op == Op::PlainMul && !isNormalConstant(node->operands[1]);
}

/// Adds to `set` all that `edges` lead to from it.
void closeOver(ValueSet& set, const std::unordered_multimap<Value, Value>& edges) {
  Values pending(set.begin(), set.end());
  while (!pending.empty()) {
    auto [edge, end] = edges.equal_range(pending.back());
    for (pending.pop_back(); edge != end; ++edge) {
      if (set.insert(edge->second).second) pending.push_back(edge->second);
    }
  }
}

struct Speculation {
  ValueSet products;
  ValueSet doubtful;  ///< The products, and all that depends on them.
};

Speculation planFor(std::span<const Node* const> code) {
  ValueSet mustBeRight;
  Values products;
  std::unordered_multimap<Value, Value> successors, predecessors;
  for (Value statement : code) {
    walk(*statement, [&](const Node& node) {
      if (isDearProduct(&node)) products.push_back(&node);
      for (size_t number = 0; number < node.operands.size(); ++number) {
        if (Value successor = successorOf(node, number)) {
          successors.emplace(node.operands[number], successor);
          predecessors.emplace(successor, node.operands[number]);
        } else {
          mustBeRight.insert(node.operands[number]);
        }
      }
    });
  }
  closeOver(mustBeRight, predecessors);
  std::erase_if(products, [&](Value product) { return mustBeRight.contains(product); });

  Speculation plan{ValueSet(products.begin(), products.end())};
  plan.doubtful = plan.products;
  closeOver(plan.doubtful, successors);
  return plan;
}

class Speculator : public Rewriter {
 public:
  using Rewriter::Rewriter;

 protected:
  void rewrite(const Node& old) override {
    if (!products_.contains(&old)) return copy(old);
    define(&old, build(Op::Fma, mapped(old.operands[0]), mapped(old.operands[1]), build.u32(0)));
  }

  /// Emits the guess, and then `emitExact` for the case that one of `outputs` is NaN.
  template <typename EmitGuess, typename EmitExact>
  void speculate(ValueSet products, const Values& outputs, const EmitGuess& emitGuess,
                 const EmitExact& emitExact) {
    products_ = std::move(products);
    emitGuess();
    products_.clear();
    if (!build.isReachable()) return;
    Values guessed = mapped(outputs);
    const auto exact = [&] {
      emitExact();
      return build.isReachable() ? mapped(outputs) : Values();
    };
    const Values mended = build.choose(anyIsNaN(guessed), exact, [&] { return guessed; });
    for (size_t number = 0; number < mended.size(); ++number)
      define(outputs[number], mended[number]);
  }

 private:
  // A sum is NaN if any term is. That opposite infinities make one too only costs time.
  Value anyIsNaN(const Values& values) {
    Value any = build.boolean(false);
    for (const Type type : {Type::B32, Type::B64}) {
      Value sum = build.constant(type, 0);
      for (Value value : values) {
        if (value->type == type) sum = sum->isConstant(0) ? value : build(Op::FAdd, sum, value);
      }
      any = build(Op::Or, any, build(Op::FNe, sum, sum));
    }
    return any;
  }

  ValueSet products_;
};

class LoopSpeculator : public Speculator {
 public:
  using Speculator::Speculator;

 private:
  void rewrite(const Node& old) override {
    const auto hasEffect = [](const Node& node) { return node.has(kEffect); };
    if (isInside_ || !canDuplicateLoop(old) || contains(old, hasEffect))
      return Speculator::rewrite(old);
    Speculation plan = planFor(std::array{&old});
    if (plan.products.empty()) return copy(old);

    Values outputs, others, guessedOthers;
    for (Value result : old.results)
      (plan.doubtful.contains(result) ? outputs : others).push_back(result);
    const auto guess = [&] {
      copy(old);
      if (build.isReachable()) guessedOthers = mapped(others);
    };
    isInside_ = true;
    speculate(std::move(plan.products), outputs, guess, [&] { copyAsCold(old); });
    isInside_ = false;
    for (size_t number = 0; number < guessedOthers.size(); ++number)
      define(others[number], guessedOthers[number]);
  }

  bool isInside_ = false;
};

/// Takes pure code a stretch at a time, since a stretch's inputs stay in registers until its end.
class StretchSpeculator : public Speculator {
 public:
  explicit StretchSpeculator(const Kernel& kernel)
      : Speculator(kernel), position_(kernel), lastUse_(kernel) {
    uint32_t position = 0;
    walk(*kernel.body, [&](const Node& node) {
      position_[&node] = ++position;
      for (Value operand : node.operands) lastUse_[operand] = position;
    });
  }

 private:
  void rewrite(const Node& old) override {
    const bool wasCold = std::exchange(
        isInColdLoop_, isInColdLoop_ || (old.op == Op::Loop && old.immediate == kCold));
    Speculator::rewrite(old);
    isInColdLoop_ = wasCold;
  }

  void rewriteRegion(const Region& region) override {
    constexpr size_t kMaxProducts = 24;
    if (isInColdLoop_) return Rewriter::rewriteRegion(region);
    for (auto start = region.begin(); start != region.end();) {
      auto end = start;
      for (size_t products = 0; (*end)->has(kPure) && products < kMaxProducts; ++end)
        products += isDearProduct(*end) ? 1 : 0;
      if (end == start) ++end;
      rewriteStretch(Region(std::exchange(start, end), end));
    }
  }

  void rewriteStretch(const Region& stretch) {
    if (!stretch[0]->has(kPure)) return Rewriter::rewriteRegion(stretch);
    Speculation plan = planFor(stretch);
    Region doubtful;
    Values outputs;
    for (Node* node : stretch) {
      if (!plan.doubtful.contains(node)) continue;
      doubtful.push_back(node);
      if (lastUse_[node] > position_[stretch.back()]) outputs.push_back(node);
    }
    // A product saves three instructions. An output costs one, and the branch some more.
    if (3 * plan.products.size() < outputs.size() + 6) return Rewriter::rewriteRegion(stretch);
    speculate(
        std::move(plan.products), outputs, [&] { Rewriter::rewriteRegion(stretch); },
        [&] { Rewriter::rewriteRegion(doubtful); });
  }

  NodeMap<uint32_t> position_, lastUse_;
  bool isInColdLoop_ = false;
};

}  // namespace

Kernel speculateInLoops(const Kernel& kernel) { return LoopSpeculator(kernel).run(); }

Kernel speculateInStretches(const Kernel& kernel) { return StretchSpeculator(kernel).run(); }

}  // namespace ilium::ir
