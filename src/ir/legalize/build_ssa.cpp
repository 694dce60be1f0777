// SSA construction. Lowering keeps IL's registers in variables, and some passes do the same with
// their own state. This replaces each Get by the value that the last Set gave. Control flow is
// structured, so no dominance frontier is needed: a construct passes on the variables that are set
// inside it, and dead code removal prunes the rest.
//
//   set v, 0                       r = loop p from 0 {
//   loop {                           if (c) exit p
//     if (c) exit             =>     repeat p + 1
//     set v, get v + 1             }
//   }                              store r
//   store get v
#include <algorithm>
#include <unordered_map>

#include "ir/legalize/passes.h"
#include "ir/rewriter.h"

namespace ilium::ir {
namespace {

class SsaBuilder : public Rewriter {
 public:
  explicit SsaBuilder(const Kernel& kernel) : Rewriter(kernel) {
    walk(*kernel.body, [this](const Node& node) {
      if (node.op != Op::Get) return;
      if (node.variable() >= current_.size()) current_.resize(node.variable() + 1);
      current_[node.variable()] = build.constant(node.type, 0);
    });
    findCarried(*kernel.body);
    carried_[kernel.body].clear();
  }

 private:
  using Variables = std::vector<uint64_t>;

  bool isRead(uint64_t variable) const {
    return variable < current_.size() && current_[variable] != nullptr;
  }

  const Variables& findCarried(const Node& construct) {
    Variables variables;
    for (const Region& region : construct.regions) {
      for (Value node : region) {
        if (node->op == Op::Set && isRead(node->variable())) variables.push_back(node->variable());
        if (!node->has(kConstruct)) continue;
        const Variables& inner = findCarried(*node);
        variables.insert(variables.end(), inner.begin(), inner.end());
      }
    }
    std::ranges::sort(variables);
    variables.erase(std::ranges::unique(variables).begin(), variables.end());
    return carried_[&construct] = std::move(variables);
  }

  void assign(uint64_t variable, Value value) {
    overwritten_.emplace_back(variable, current_[variable]);
    current_[variable] = value;
  }

  void rewrite(const Node& old) override {
    if (old.op == Op::Get) return define(&old, current_[old.variable()]);
    if (old.op != Op::Set) return copy(old);
    if (isRead(old.variable())) assign(old.variable(), mapped(old.operands[0]));
  }

  void rewriteRegion(const Region& region) override {
    const size_t before = overwritten_.size();
    Rewriter::rewriteRegion(region);
    for (; overwritten_.size() > before; overwritten_.pop_back()) {
      current_[overwritten_.back().first] = overwritten_.back().second;
    }
  }

  Values supply(const Node& supplier) override {
    Values values = Rewriter::supply(supplier);
    for (const uint64_t variable : carried_[supplier.op == Op::Loop ? &supplier : supplier.owner]) {
      values.push_back(current_[variable]);
    }
    return values;
  }

  void receive(const Node& construct, Op member, const Values& values) override {
    Rewriter::receive(construct, member, values);
    const Variables& variables = carried_[&construct];
    size_t number = values.size() - variables.size();
    for (const uint64_t variable : variables) assign(variable, values[number++]);
  }

  Values current_;  ///< Null for a variable that is never read.
  std::vector<std::pair<uint64_t, Value>> overwritten_;
  std::unordered_map<Value, Variables> carried_;
};

}  // namespace

bool buildSsa(Kernel& kernel, const Target& /*target*/) {
  kernel = SsaBuilder(kernel).run();
  return true;
}

}  // namespace ilium::ir
