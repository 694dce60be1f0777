#pragma once

#include <optional>

#include "ir/kernel.h"

namespace ilium::ir {

/// A loop parameter to which each iteration adds the same amounts.
struct InductionVariable {
  struct Step {
    Value amount;
    bool isSubtracted;
  };

  Value first = nullptr;
  bool isFloat = false;
  std::vector<Step> steps;  ///< The last to be added comes first.
};

/// `isInvariant` tells whether a value is the same in all the iterations of the parameter's loop.
template <typename IsInvariant>
std::optional<InductionVariable> inductionVariableOf(const Node& parameter,
                                                     const IsInvariant& isInvariant) {
  const Node& loop = *parameter.owner;
  if (parameter.type != Type::B32 || loop.repeat() == nullptr) return std::nullopt;
  Value next = loop.repeat()->operands[parameter.index()];
  InductionVariable variable{loop.operands[parameter.index()], next->op == Op::FAdd};
  while (next != &parameter) {
    const bool adds = next->op == (variable.isFloat ? Op::FAdd : Op::IAdd);
    if (!adds && (variable.isFloat || next->op != Op::ISub)) return std::nullopt;
    const size_t moving = adds && isInvariant(next->operands[0]) ? 1 : 0;
    if (!isInvariant(next->operands[1 - moving])) return std::nullopt;
    variable.steps.push_back({next->operands[1 - moving], !adds});
    next = next->operands[moving];
  }
  return variable;
}

}  // namespace ilium::ir
