#include "ir/analysis/pressure.h"

#include <algorithm>
#include <unordered_set>

namespace ilium::ir {
namespace {

bool isHotLoop(const Node& node) { return node.op == Op::Loop && !node.is(Role::Cold); }

/// Goes backwards through one construct. Values that it does not touch can wait on the stack.
unsigned pressureIn(const Node& construct, const Divergence& divergence) {
  Values order;
  std::unordered_set<Value> inside;
  walk(construct, [&](const Node& node) {
    order.push_back(&node);
    inside.insert(&node);
  });

  std::unordered_set<Value> live;
  unsigned words = 0;
  const auto wordsOf = [&](Value value) {
    return divergence.shapeOf(value).isVarying() ? bitsOf(value->type) / 32 : 0;
  };
  const auto use = [&](Value value) { words += live.insert(value).second ? wordsOf(value) : 0; };
  const auto define = [&](Value value) { words -= live.erase(value) != 0 ? wordsOf(value) : 0; };
  for (Value node : std::span(order).subspan(1)) {
    for (Value operand : node->operands) {
      if (!inside.contains(operand) && !inside.contains(operand->owner)) use(operand);
    }
  }

  unsigned most = 0;
  for (auto node = order.rbegin(); *node != &construct; ++node) {
    most = std::max(most, words);
    define(*node);
    std::ranges::for_each((*node)->results, define);
    std::ranges::for_each((*node)->parameters, define);
    std::ranges::for_each((*node)->operands, use);
  }
  return most;
}

}  // namespace

unsigned registerPressure(const Kernel& kernel, const Divergence& divergence) {
  if (!contains(*kernel.body, isHotLoop)) return pressureIn(*kernel.body, divergence);
  unsigned most = 0;
  walk(*kernel.body, [&](const Node& node) {
    const auto isInnerLoop = [&](const Node& inner) { return &inner != &node && isHotLoop(inner); };
    if (isHotLoop(node) && !contains(node, isInnerLoop))
      most = std::max(most, pressureIn(node, divergence));
  });
  return most;
}

}  // namespace ilium::ir
