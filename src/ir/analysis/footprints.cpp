#include "ir/analysis/footprints.h"

#include <numeric>

#include "ir/fold.h"

namespace ilium::ir {
namespace {

uint16_t byteMaskOf(const Node& access) {
  if (access.access.elementBytes <= 4) return (1U << access.access.elementBytes) - 1;
  const Type word = access.op == Op::Load ? access.results[0]->type : access.data()[0]->type;
  const unsigned wordBytes = bitsOf(word) / 8;
  unsigned mask = 0;
  for (unsigned byte = 0; byte < access.access.elementBytes; ++byte) {
    mask |= (access.access.wordMask >> (byte / wordBytes) & 1) << byte;
  }
  return static_cast<uint16_t>(mask);
}

}  // namespace

Footprints::Footprints(const Kernel& kernel) : kernel_(kernel) {
  visit(kernel.body->regions[0], std::vector<bool>(kernel.groupThreads(), true), true);
  values_.clear();
}

const Footprint* Footprints::of(const Node& access) const {
  const auto found = footprints_.find(&access);
  return found == footprints_.end() ? nullptr : &found->second;
}

void Footprints::visit(const Region& region, const std::vector<bool>& active, bool certain) {
  for (Value node : region) {
    if (kernel_.accessesLocalMemory(*node)) {
      record(*node, active, certain && !passedJump_);
    }
    for (size_t arm = 0; arm < node->regions.size(); ++arm) {
      const PerThread* condition = node->op == Op::If ? valuesOf(node->operands[0]) : nullptr;
      std::vector<bool> inside = active;
      for (size_t thread = 0; condition != nullptr && thread < inside.size(); ++thread) {
        if (((*condition)[thread] != 0) != (arm == 0)) inside[thread] = false;
      }
      visit(node->regions[arm], inside, certain && condition != nullptr);
      Value last = node->regions[arm].back();
      if (last->op == Op::Exit && last->owner == kernel_.body) passedJump_ = true;
      if (last->op == Op::Exit && last->owner != node && last->owner->op == Op::If) {
        passedJump_ = true;
      }
    }
  }
}

void Footprints::record(const Node& access, const std::vector<bool>& active, bool certain) {
  constexpr size_t kMaxFootprints = 16384;  // Bounds the memory that they take.
  if (footprints_.size() == kMaxFootprints) return;
  const PerThread* indices = valuesOf(access.address().x);
  if (indices == nullptr) return;
  Footprint footprint{.byteMask = byteMaskOf(access), .certain = certain};
  for (size_t thread = 0; thread < active.size(); ++thread) {
    const uint64_t index = (*indices)[thread];
    footprint.offsets.push_back(active[thread] && index < access.address().width->immediate
                                    ? static_cast<int32_t>(index * access.access.elementBytes)
                                    : Footprint::kNowhere);
  }
  footprints_[&access] = std::move(footprint);
}

const Footprints::PerThread* Footprints::valuesOf(Value value, unsigned depth) {
  constexpr unsigned kMaxDepth = 256;
  constexpr size_t kMaxValues = 16384;  // Bounds the memory that this takes.
  if (const auto found = values_.find(value); found != values_.end()) {
    return found->second ? &*found->second : nullptr;
  }
  if (depth > kMaxDepth || values_.size() > kMaxValues) return nullptr;
  std::optional<PerThread>& known = values_[value];
  if (!value->isConstant() && value->op != Op::LocalIndex &&
      (!value->has(kPure) || value->has(kApproximate))) {
    return nullptr;
  }

  std::vector<const PerThread*> operands;
  for (Value operand : value->operands) {
    operands.push_back(valuesOf(operand, depth + 1));
    if (operands.back() == nullptr) return nullptr;
  }
  PerThread& results = known.emplace(kernel_.groupThreads(), value->immediate);
  if (value->op == Op::LocalIndex) std::iota(results.begin(), results.end(), 0);
  for (size_t thread = 0; value->has(kPure) && thread < results.size(); ++thread) {
    OperandBits bits = {};
    for (size_t number = 0; number < operands.size(); ++number) {
      bits[number] = (*operands[number])[thread];
    }
    results[thread] = *evaluate(*value, bits);
  }
  return &results;
}

}  // namespace ilium::ir
