// Value speculation. IL's rules for 0 x anything and for x / 0 cost comparisons and selects, and
// each has a one-instruction guess that is either right or NaN (ir/analysis/guesses.h). This runs a
// loop or a stretch of straight code with the guesses, and again the exact way only if a NaN comes
// out. The code has no effects, so it can run twice.
//
//   s = loop { ... plainmul a, b ... }   =>   g = loop { ... fma a, b, +0 ... }
//                                             s = if (g is NaN) { the loop as it was } else { g }
#include <algorithm>
#include <cmath>
#include <utility>

#include "ir/analysis/guesses.h"
#include "ir/opt/passes.h"
#include "ir/rewriter.h"

namespace ilium::ir {
namespace {

class Speculator : public Rewriter {
 public:
  using Rewriter::Rewriter;

 protected:
  void rewrite(const Node& old) override {
    if (!guessed_.contains(&old)) return copy(old);
    Value zero = build.u32(0);
    if (Value unguarded = unguardedResult(old))  // This turns an infinity into a NaN.
      return define(&old, build(Op::Fma, mapped(unguarded), zero, mapped(unguarded)));
    define(&old, build(Op::Fma, mapped(old.operands[0]), mapped(old.operands[1]), zero));
  }

  /// Emits the guess, which gives its witnesses, and then `emitExact` for the case that one is NaN.
  template <typename EmitGuess, typename EmitExact>
  void speculate(ValueSet guessed, const Values& outputs, const EmitGuess& emitGuess,
                 const EmitExact& emitExact) {
    guessed_ = std::move(guessed);
    const Values witnesses = emitGuess();
    guessed_.clear();
    if (!build.isReachable()) return;
    Values kept = mapped(outputs);
    const auto exact = [&] {
      emitExact();
      return build.isReachable() ? mapped(outputs) : Values();
    };
    const Values mended = build.choose(anyIsNaN(witnesses), exact, [&] { return kept; });
    for (size_t number = 0; number < mended.size(); ++number)
      define(outputs[number], mended[number]);
  }

  // A sum is NaN if any term is. That opposite infinities make one too only costs time.
  Value sumOf(const Values& values, Type type) {
    Value sum = build.constant(type, 0);
    for (Value value : values) {
      if (value->type == type) sum = sum->isConstant(0) ? value : build(Op::FAdd, sum, value);
    }
    return sum;
  }

 private:
  Value anyIsNaN(const Values& values) {
    Value single = sumOf(values, Type::B32);
    Value wide = sumOf(values, Type::B64);
    return build(Op::Or, build(Op::FNe, single, single), build(Op::FNe, wide, wide));
  }

  ValueSet guessed_;
};

/// Where guesses steer a loop, its first copy has one more result: what the break compared.
class LoopSpeculator : public Speculator {
 public:
  using Speculator::Speculator;

 private:
  void rewrite(const Node& old) override {
    if (plan_.breaks.contains(&old)) return rewriteBreak(old);
    const auto hasEffect = [](const Node& node) { return node.has(kEffect); };
    if (isInside_ || !canDuplicateLoop(old) || contains(old, hasEffect))
      return Speculator::rewrite(old);
    plan_ = guessesInLoop(old);
    if (plan_.guessed.empty()) return copy(old);
    isInside_ = true;
    rewriteLoop(old);
    isInside_ = false;
  }

  void rewriteLoop(const Node& old) {
    Values outputs, others, guessedOthers;
    for (Value result : old.results)
      (plan_.doubtful.contains(result) || !plan_.breaks.empty() ? outputs : others)
          .push_back(result);
    const auto guess = [&] {
      steered_ = plan_.breaks.empty() ? nullptr : &old;
      copy(old);
      plan_.breaks.clear();
      const bool wasSteered = std::exchange(steered_, nullptr) != nullptr;
      if (!build.isReachable()) return Values();
      guessedOthers = mapped(others);
      Values witnesses = wasSteered ? Values{compared_} : Values();
      for (Value result : outputs) {
        if (plan_.doubtful.contains(result)) witnesses.push_back(mapped(result));
      }
      return witnesses;
    };
    speculate(std::move(plan_.guessed), outputs, guess, [&] { copyAsCold(old); });
    for (size_t number = 0; number < guessedOthers.size(); ++number)
      define(others[number], guessedOthers[number]);
  }

  /// `a < b` becomes `!(a >= b)`, and the reverse. Their negations hold of a NaN already.
  void rewriteBreak(const Node& old) {
    Value comparison = comparisonOf(old);
    if (comparison == old.operands[0]) {
      const Op opposite = comparison->op == Op::FLt ? Op::FGe : Op::FLt;
      define(comparison, build.invert(build.compute(opposite, mapped(comparison->operands))));
    }
    breakExit_ = old.regions[0][0];
    breakOperands_ = comparison->operands;
    std::erase_if(breakOperands_, [](Value operand) {
      return operand->isConstant() && !std::isnan(operand->asFloat());
    });
    copy(old);
  }

  Values supply(const Node& supplier) override {
    Values values = Speculator::supply(supplier);
    if (supplier.op == Op::Exit && supplier.owner == steered_)
      values.push_back(
          sumOf(&supplier == breakExit_ ? mapped(breakOperands_) : Values(), Type::B32));
    return values;
  }

  void receive(const Node& construct, Op member, const Values& values) override {
    Speculator::receive(construct, member, values);
    if (member == Op::Result && &construct == steered_) compared_ = values.back();
  }

  bool isInside_ = false;
  LoopGuesses plan_;
  Value steered_ = nullptr;  ///< The loop, while its first copy is being made.
  Value breakExit_ = nullptr;
  Values breakOperands_;
  Value compared_ = nullptr;
};

/// Takes pure code a stretch at a time, which bounds what one wrong guess costs.
class StretchSpeculator : public Speculator {
 public:
  StretchSpeculator(const Kernel& kernel, const Costs& costs)
      : Speculator(kernel),
        costs_(costs),
        divergence_(Divergence::inGroup(kernel)),
        position_(kernel),
        lastUse_(kernel) {
    uint32_t position = 0;
    walk(*kernel.body, [&](const Node& node) {
      position_[&node] = ++position;
      for (Value operand : node.operands) lastUse_[operand] = position;
    });
  }

 private:
  void rewrite(const Node& old) override {
    const bool wasCold = std::exchange(isInColdLoop_, isInColdLoop_ || (old.is(Role::Cold)));
    Speculator::rewrite(old);
    isInColdLoop_ = wasCold;
  }

  void rewriteRegion(const Region& region) override {
    constexpr size_t kMaxGuesses = 128;
    if (isInColdLoop_) return Rewriter::rewriteRegion(region);
    for (auto start = region.begin(); start != region.end();) {
      auto end = start;
      for (size_t guesses = 0; (*end)->has(kPure) && guesses < kMaxGuesses; ++end)
        guesses += canGuess(**end) ? 1 : 0;
      if (end == start) ++end;
      rewriteStretch(Region(std::exchange(start, end), end));
    }
  }

  bool pays(const StretchGuesses& plan) const {
    const auto products = static_cast<size_t>(
        std::ranges::count(plan.guessed, Op::PlainMul, [](Value node) { return node->op; }));
    const size_t saved =
        products * costs_.exactProduct + (plan.guessed.size() - products) * costs_.zeroGuard;
    return saved >= plan.witnesses.size() + costs_.speculationBranch +
                        plan.secondTry.size() / costs_.nodesPerHeldRegister;
  }

  void rewriteStretch(const Region& stretch) {
    if (!stretch[0]->has(kPure)) return Rewriter::rewriteRegion(stretch);
    ValueSet usedLater;
    for (Value node : stretch) {
      if (lastUse_[node] > position_[stretch.back()]) usedLater.insert(node);
    }
    StretchGuesses plan = guessesInStretch(stretch, usedLater, divergence_);
    if (!pays(plan)) return Rewriter::rewriteRegion(stretch);
    const auto guess = [&] {
      Rewriter::rewriteRegion(plan.firstTry);
      return mapped(plan.witnesses);
    };
    speculate(std::move(plan.guessed), plan.outputs, guess,
              [&] { Rewriter::rewriteRegion(plan.secondTry); });
  }

  const Costs& costs_;
  Divergence divergence_;
  NodeMap<uint32_t> position_, lastUse_;
  bool isInColdLoop_ = false;
};

}  // namespace

bool speculateInLoops(Kernel& kernel, const Target& target) {
  if (!target.duplicatesCode || !target.hasFma || !contains(*kernel.body, Op::Loop)) return false;
  kernel = LoopSpeculator(kernel).run();
  return true;
}

bool speculateInStretches(Kernel& kernel, const Target& target) {
  if (!target.duplicatesCode || !target.hasFma || target.hasMaskedProducts ||
      !contains(*kernel.body, canGuess))
    return false;
  kernel = StretchSpeculator(kernel, target.costs).run();
  return true;
}

}  // namespace ilium::ir
