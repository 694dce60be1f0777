// A barrier that only some threads reach would hang a real device. Where one lies in divergent
// control flow, all threads go through that flow together, and each carries a flag that says
// whether it is really there. Only effects heed the flag, so uniform values stay uniform.
#include <algorithm>
#include <unordered_map>

#include "ir/analysis/divergence.h"
#include "ir/passes/passes.h"
#include "ir/rewriter.h"

namespace ilium::ir {
namespace {

bool synchronizes(const Node& construct) {
  return contains(construct, [](const Node& node) { return node.synchronizes(); });
}

class Converger : public Rewriter {
 public:
  explicit Converger(const Kernel& kernel)
      : Rewriter(kernel), divergence_(Divergence::inGroup(kernel)) {}

 private:
  static constexpr uint64_t kActive = 0;

  /// The variables of a flattened construct: who has left it, and then its results.
  uint64_t arrivedAt(const Node& construct) { return variables_.at(&construct); }
  uint64_t variableOf(const Node& result) {
    return arrivedAt(*result.owner) + 1 + result.immediate;
  }

  Value get(uint64_t variable, Type type = Type::Bool) {
    return build.effect(Op::Get, type, variable);
  }
  void set(uint64_t variable, Value value) { build.effect(Op::Set, Type::None, variable, {value}); }

  uint64_t scopeOf(const Node& node) const {
    const bool isOneWavefront = source.groupThreads() <= kWavefrontSize;
    const bool needsGroup = isOneWavefront || contains(node, [](const Node& inner) {
                              return inner.synchronizes() && inner.scope() == Scope::Group;
                            });
    return static_cast<uint64_t>(needsGroup ? Scope::Group : Scope::Wavefront);
  }

  void rewrite(const Node& old) override {
    if (old.op == Op::Barrier) {
      build.effect(Op::Barrier, Type::None, scopeOf(old));
    } else if (old.has(kConstruct) && divergence_.isDivergent(old) && synchronizes(old)) {
      set(kActive, build.boolean(true));
      allActive_ = true;
      flatten(old);
    } else {
      copy(old);
    }
  }

  void flattenNode(const Node& old) {
    build.setLine(old.line);
    const bool isSelfContained = old.has(kConstruct) && !divergence_.isEscaped(old);
    if (old.op == Op::Exit) {
      flattenExit(old);
    } else if (isSelfContained && allActive_ && !divergence_.isDivergent(old)) {
      rewriteUndisturbed(old);
    } else if (old.has(kConstruct) && (!isSelfContained || synchronizes(old))) {
      flatten(old);
    } else if (isSelfContained || (old.has(kEffect) && !old.synchronizes())) {
      guard(old);
    } else if (old.op == Op::Load) {
      loadForAll(old);
    } else {
      rewrite(old);
    }
  }

  // What a loop's test proved of an address does not hold for the threads that are not really
  // there.
  void loadForAll(const Node& old) {
    Access access = old.access;
    access.provenAxes = 0;
    if (access.bounds == Bounds::Proven) access.bounds = Bounds::Checked;
    copyAccess(old, access);
  }

  // The common early return leaves all that comes before it as it was.
  void rewriteUndisturbed(const Node& old) {
    if (old.exits.empty()) return guard(old);
    copy(old);
    set(kActive, build.boolean(true));
    allActive_ = true;
  }

  void guard(const Node& old) {
    Values outputs(old.results.begin(), old.results.end());
    if (old.type != Type::None) outputs.push_back(&old);
    Values zeros;
    for (Value output : outputs) zeros.push_back(build.constant(output->type, 0));
    const Values results = build.choose(
        get(kActive),
        [&] {
          copy(old);
          return build.isReachable() ? mapped(outputs) : zeros;
        },
        [&] { return zeros; });
    for (size_t number = 0; number < outputs.size(); ++number) {
      define(outputs[number], results[number]);
    }
  }

  void flattenExit(const Node& exit) {
    Value active = get(kActive);
    for (Value result : exit.owner->results) {
      set(variableOf(*result), build.select(active, mapped(exit.operands[result->immediate]),
                                            get(variableOf(*result), result->type)));
    }
    set(arrivedAt(*exit.owner), build(Op::Or, get(arrivedAt(*exit.owner)), active));
    set(kActive, build.boolean(false));
    allActive_ = false;
  }

  void flattenRegion(const Region& region) {
    for (Value node : region) flattenNode(*node);
  }

  void flattenLoop(const Node& old) {
    Node* loop = build.beginLoop(mapped(old.operands));
    define(old.parameters, Values(loop->parameters.begin(), loop->parameters.end()));
    allActive_ = false;
    // The vote that ends an iteration is a barrier too.
    Region iteration(old.regions[0].begin(), old.regions[0].end() - 1);
    if (!iteration.empty() && iteration.back()->op == Op::Barrier) iteration.pop_back();
    flattenRegion(iteration);
    Value goesOn = get(kActive);
    if (synchronizes(old)) goesOn = build.effect(Op::Vote, Type::Bool, scopeOf(old), {goesOn});
    build.when(build.invert(goesOn), [&] { build.exit(loop); });
    build.repeat(mapped(old.repeat()->operands));
    build.end();
  }

  void flatten(const Node& old) {
    variables_[&old] = nextVariable_;
    nextVariable_ += 1 + old.results.size();
    set(arrivedAt(old), build.boolean(false));
    for (Value result : old.results) set(variableOf(*result), build.constant(result->type, 0));

    Value entering = get(kActive);
    const bool allEnter = allActive_;
    if (old.op == Op::If) {
      Value condition = mapped(old.operands[0]);
      for (const Region& arm : old.regions) {
        set(kActive, build(Op::And, entering, condition));
        allActive_ = false;
        flattenRegion(arm);
        condition = build.invert(condition);
      }
    } else if (old.op == Op::Loop && old.repeat() != nullptr) {
      flattenLoop(old);
    } else {
      define(old.parameters, mapped(old.operands));
      flattenRegion(old.regions[0]);
    }

    const bool escaped = divergence_.isEscaped(old);
    set(kActive, escaped ? get(arrivedAt(old)) : entering);
    allActive_ = allEnter && !escaped;
    for (Value result : old.results) define(result, get(variableOf(*result), result->type));
  }

  Divergence divergence_;
  bool allActive_ = true;
  std::unordered_map<Value, uint64_t> variables_;
  uint64_t nextVariable_ = kActive + 1;
};

}  // namespace

Kernel convergeAtBarriers(const Kernel& kernel) { return Converger(kernel).run(); }

}  // namespace ilium::ir
