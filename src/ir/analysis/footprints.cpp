#include "ir/analysis/footprints.h"

namespace ilium::ir {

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

Footprints::Footprints(const Kernel& kernel) : kernel_(kernel), addresses_(kernel) {
  visit(kernel.body->regions[0], std::vector<bool>(kernel.groupThreads(), true), true);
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
      const auto condition =
          node->op == Op::If ? addresses_.valuesOf(node->operands[0]) : std::nullopt;
      std::vector<bool> inside = active;
      for (size_t thread = 0; condition && thread < inside.size(); ++thread) {
        if (((*condition)[thread] != 0) != (arm == 0)) inside[thread] = false;
      }
      visit(node->regions[arm], inside, certain && condition);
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
  const auto indices = addresses_.valuesOf(access.address().x);
  if (!indices) return;
  Footprint footprint{.byteMask = byteMaskOf(access), .certain = certain};
  for (size_t thread = 0; thread < active.size(); ++thread) {
    const uint64_t index = (*indices)[thread];
    footprint.offsets.push_back(active[thread] && index < access.address().width->bits()
                                    ? static_cast<int32_t>(index * access.access.elementBytes)
                                    : Footprint::kNowhere);
  }
  footprints_[&access] = std::move(footprint);
}

}  // namespace ilium::ir
