#include "ir/analysis/group_steps.h"

#include <algorithm>

namespace ilium::ir {
namespace {

std::optional<uint32_t> stepOfPure(const Node& node, const GroupSteps& steps) {
  if (std::ranges::all_of(node.operands, [&](Value value) { return steps[value] == 0U; })) return 0;
  if (node.operands.size() != 2) return std::nullopt;
  const std::optional<uint32_t> a = steps[node.operands[0]];
  const std::optional<uint32_t> b = steps[node.operands[1]];
  if (!a || !b) return std::nullopt;
  if (node.op == Op::IAdd || node.op == Op::Or) return *a + *b;
  if (!node.operands[1]->isConstant()) return std::nullopt;
  const auto constant = static_cast<uint32_t>(node.operands[1]->immediate);
  switch (node.op) {
    case Op::IMul: return *a * constant;
    case Op::Shl: return *a << constant % 32;
    case Op::LShr: return *a >> constant % 32;
    case Op::And: return *a & constant;
    default: return std::nullopt;
  }
}

}  // namespace

GroupSteps groupStepsOf(const Kernel& kernel) {
  GroupSteps steps(kernel);
  for (const Node& node : kernel.nodes) {
    if (node.has(kLeaf)) steps[&node] = node.op == Op::GroupId && node.immediate == 0 ? 1 : 0;
  }
  walk(*kernel.body, [&](const Node& node) {
    if (node.has(kPure)) steps[&node] = stepOfPure(node, steps);
    for (Value parameter : node.parameters)
      steps[parameter] = steps[node.operands[parameter->immediate]];
    if (node.op != Op::Load || steps[node.address().x] != 0U || steps[node.address().y] != 0U)
      return;
    for (Value word : node.results) steps[word] = 0;
  });
  return steps;
}

}  // namespace ilium::ir
