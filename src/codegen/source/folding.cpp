#include "codegen/source/folding.h"

#include "ir/patterns.h"

namespace ilium::codegen::source {
namespace {

using ir::Op;
using ir::Value;

/// How often the source for `user` spells out its operand `number`.
uint32_t mentions(const ir::Node& user, size_t number) {
  if (!user.accessesMemory()) return 1;
  if (number >= ir::Address::kOperands) return user.operands[number]->type == ir::Type::B64 ? 2 : 1;
  return user.op == Op::Load && user.access.bounds != ir::Bounds::Checked ? 1 : 2;
}

}  // namespace

Folding::Folding(const ir::Kernel& kernel)
    : uses_(kernel), regions_(kernel), weights_(kernel), folded_(kernel) {
  ir::walk(*kernel.body, [this](const ir::Node& node) {
    for (size_t number = 0; number < node.operands.size(); ++number) {
      uses_[node.operands[number]] += mentions(node, number);
    }
  });
  visit(kernel.body->regions[0]);
}

void Folding::visit(const ir::Region& region) {
  for (Value node : region) {
    regions_[node] = &region;
    foldOperands(*node);
    for (const ir::Region& inner : node->regions) visit(inner);
  }
}

bool Folding::belongsTo(Value value, const ir::Node& user) const {
  return value->has(ir::kPure) && uses_[value] == 1 && regions_[value] == regions_[&user];
}

std::optional<FusedSum> Folding::fusedSumOf(const ir::Node& sum) const {
  if (sum.op != Op::FAdd || !sum.mayFuse()) return std::nullopt;
  for (size_t side = 0; side < 2; ++side) {
    Value term = sum.operands[side];
    Value negated = ir::negatedFloat(term);
    Value product = negated != nullptr ? negated : term;
    if (product->op == Op::FMul && product->mayFuse() && belongsTo(term, sum) &&
        belongsTo(product, sum)) {
      return FusedSum{product, sum.operands[1 - side], negated != nullptr};
    }
  }
  return std::nullopt;
}

// An expression stays under the comment of its own IL line, unless it is a test or a negation.
void Folding::foldOperands(const ir::Node& user) {
  constexpr uint32_t kMaxWeight = 4;
  const auto fused = fusedSumOf(user);
  const bool storesVector = user.op == Op::Store && user.data().size() > 1;
  uint32_t& weight = weights_[&user] = 1;
  for (Value operand : user.operands) {
    if (fused && operand != fused->addend) {
      folded_[operand] = folded_[fused->product] = true;
    } else if (!storesVector && belongsTo(operand, user) &&
               weight + weights_[operand] <= kMaxWeight) {
      folded_[operand] = operand->line == user.line || operand->type == ir::Type::Bool ||
                         ir::negatedFloat(operand) != nullptr;
    }
    if (folded_[operand]) weight += weights_[operand];
  }
}

}  // namespace ilium::codegen::source
