// IL's plain product gives 0 for 0 x anything, which costs two comparisons and a select. But
// fma(a, b, +0) is either right or NaN, and so is all that plain arithmetic makes of it. So a loop
// with no effects runs with that, and runs again the exact way only if a NaN comes out of it.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "ir/passes/passes.h"
#include "ir/patterns.h"
#include "ir/rewriter.h"

namespace ilium::ir {
namespace {

using ValueSet = std::unordered_set<Value>;

/// Calls `visit(operand, user)` for each way in which a value is handed on inside `loop`. `user` is
/// null where a NaN in the operand would not stay a NaN.
template <typename Visit>
void forEachFlow(const Node& loop, const Visit& visit) {
  walk(loop, [&](const Node& node) {
    const bool isSignChange =
        node.has(kPure) && (negatedFloat(&node) != nullptr || absoluteFloat(&node) != nullptr);
    const bool isArithmetic = node.has(kReadsFloat) && node.has(kWritesFloat) &&
                              node.op != Op::FMin && node.op != Op::FMax;
    for (size_t number = 0; number < node.operands.size(); ++number) {
      Value user = nullptr;
      if (isSignChange || isArithmetic || node.op == Op::Flush ||
          (node.op == Op::Select && number > 0))
        user = &node;
      if (node.op == Op::Loop) user = node.parameters[number];
      if (node.op == Op::Repeat) user = node.owner->parameters[number];
      if (node.op == Op::Exit) user = node.owner->results[number];
      visit(node.operands[number], user);
    }
  });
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
  Values doubtfulResults;
};

Speculation planFor(const Node& loop) {
  ValueSet mustBeRight;
  std::unordered_multimap<Value, Value> users, operands;
  forEachFlow(loop, [&](Value operand, Value user) {
    if (user == nullptr) {
      mustBeRight.insert(operand);
    } else {
      users.emplace(operand, user);
      operands.emplace(user, operand);
    }
  });
  closeOver(mustBeRight, operands);

  Speculation plan;
  walk(loop, [&](const Node& node) {
    if (node.op == Op::PlainMul && !isNormalConstant(node.operands[1]) &&
        !mustBeRight.contains(&node)) {
      plan.products.insert(&node);
    }
  });
  ValueSet doubtful = plan.products;
  closeOver(doubtful, users);
  std::ranges::copy_if(loop.results, std::back_inserter(plan.doubtfulResults),
                       [&](Value result) { return doubtful.contains(result); });
  return plan;
}

class ProductSpeculator : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  void rewrite(const Node& old) override {
    if (products_.contains(&old)) {
      return define(&old,
                    build(Op::Fma, mapped(old.operands[0]), mapped(old.operands[1]), build.u32(0)));
    }
    const auto hasEffect = [](const Node& node) { return node.has(kEffect); };
    if (isCopying_ || !canDuplicateLoop(old) || contains(old, hasEffect)) return copy(old);
    Speculation plan = planFor(old);
    if (plan.products.empty()) return copy(old);

    isCopying_ = true;
    products_ = std::move(plan.products);
    copy(old);
    products_.clear();
    if (build.isReachable()) repeatIfNaN(old, plan.doubtfulResults);
    isCopying_ = false;
  }

  void repeatIfNaN(const Node& loop, const Values& doubtful) {
    const Values results(loop.results.begin(), loop.results.end());
    const Values guessed = mapped(results);
    const Values guessedDoubtful = mapped(doubtful);
    const Values mended = build.choose(
        anyIsNaN(guessedDoubtful),
        [&] {
          copyAsCold(loop);
          return build.isReachable() ? mapped(doubtful) : Values();
        },
        [&] { return guessedDoubtful; });
    if (!build.isReachable()) return;
    define(loop.results, guessed);
    for (size_t number = 0; number < doubtful.size(); ++number)
      define(doubtful[number], mended[number]);
  }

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
  bool isCopying_ = false;
};

}  // namespace

Kernel speculateProducts(const Kernel& kernel) { return ProductSpeculator(kernel).run(); }

}  // namespace ilium::ir
