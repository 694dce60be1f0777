#include "codegen/source/typing.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "ir/patterns.h"

namespace ilium::codegen::source {
namespace {

using ir::Op;
using ir::Value;

/// Whether a value only carries bits, so that any type will do.
bool isFlexible(Value value) {
  if (value->op == Op::Argument) {
    const auto kind = value->argument().kind;
    return kind == ir::Argument::Kind::ConstantWord || kind == ir::Argument::Kind::Corner;
  }
  return value->op == Op::Select || value->op == Op::Result || value->op == Op::Parameter;
}

ir::Values wordsOf(const ir::Node& access) {
  if (access.op == Op::Load) return {access.results.begin(), access.results.end()};
  return {access.data().begin(), access.data().end()};
}

}  // namespace

Typing::Typing(const ir::Kernel& kernel)
    : kernel_(kernel),
      leaders_(kernel),
      votes_(kernel),
      isFloatSign_(kernel),
      storage_(kernel.buffers.size()) {
  ir::Values nodes;
  ir::walk(*kernel.body, [&](const ir::Node& node) { nodes.push_back(&node); });
  findFloatSigns(nodes);
  for (Value node : nodes) vote(*node);
  chooseStorage(nodes);
}

// A GPU's float negation may flush a denormal or change a NaN. So a sign operation is written as
// one only where arithmetic before or after it would do that anyway.
void Typing::findFloatSigns(const ir::Values& nodes) {
  ir::NodeMap<bool> isReadAsBits(kernel_);
  for (Value node : std::views::reverse(nodes)) {
    if (node->type != ir::Type::Bool && (ir::negatedFloat(node) || ir::absoluteFloat(node))) {
      isFloatSign_[node] = !isReadAsBits[node] || node->operands[0]->has(ir::kWritesFloat);
    }
    if (node->has(ir::kReadsFloat) || (isFloatSign_[node] && !isReadAsBits[node])) continue;
    for (Value operand : node->operands) isReadAsBits[operand] = true;
  }
}

Value Typing::leaderOf(Value value) const {
  Value leader = value;
  while (leaders_[leader] != nullptr) leader = leaders_[leader];
  while (value != leader) value = std::exchange(leaders_[value], leader);
  return leader;
}

int Typing::leaning(Value value) const {
  if (isFlexible(value)) return std::clamp(votes_[leaderOf(value)], -1, 1);
  if (value->isConstant() || value->op == Op::Pack) return 0;
  return isReal(of(value)) ? 1 : -1;
}

void Typing::flow(Value from, Value member) {
  Value leader = leaderOf(member);
  if (!isFlexible(from)) {
    votes_[leader] += leaning(from);
  } else if (Value other = leaderOf(from); other != leader) {
    leaders_[other] = leader;
    votes_[leader] += votes_[other];
  }
}

void Typing::vote(const ir::Node& user) {
  const auto flowInto = [&](const std::vector<ir::Node*>& members) {
    for (Value member : members) flow(user.operands[member->index()], member);
  };
  switch (user.op) {
    case Op::Loop: return flowInto(user.parameters);
    case Op::Repeat: return flowInto(user.owner->parameters);
    case Op::Exit: return flowInto(user.owner->results);
    case Op::Select: flow(user.operands[1], &user); return flow(user.operands[2], &user);
    case Op::Low:
    case Op::High: return;
    default: break;
  }
  const bool readsFloat = user.has(ir::kReadsFloat) || user.op == Op::Flush || isFloatSign_[&user];
  const size_t count = user.op == Op::Store ? ir::Address::kOperands : user.operands.size();
  for (Value operand : std::span(user.operands).first(count)) {
    if (isFlexible(operand)) votes_[leaderOf(operand)] += readsFloat ? 1 : -1;
  }
}

void Typing::chooseStorage(const ir::Values& nodes) {
  struct Tally {
    int narrowVotes = 0, wideVotes = 0;
    bool hasNarrow = false, needsIntegers = false;
  };
  std::vector<Tally> tallies(storage_.size());
  auto accesses = std::views::filter(nodes, &ir::Node::accessesMemory);
  for (Value access : accesses) {
    Tally& tally = tallies[access->access.buffer];
    uint8_t& bytes = storage_[access->access.buffer].elementBytes;
    bytes = std::max(bytes, access->access.elementBytes);
    tally.needsIntegers |= access->op == Op::Atomic || access->access.elementBytes < 4;
    for (Value word : wordsOf(*access)) {
      tally.hasNarrow |= word->type == ir::Type::B32;
      (word->type == ir::Type::B32 ? tally.narrowVotes : tally.wideVotes) += leaning(word);
    }
  }
  for (size_t buffer = 0; buffer < storage_.size(); ++buffer) {
    const Tally& tally = tallies[buffer];
    const ir::Buffer& memory = kernel_.buffers[buffer];
    // A table's NaNs and denormals have no spelling as constants.
    if (tally.needsIntegers || memory.aliased || memory.space == ir::Space::Table) continue;
    const ir::Type type = tally.hasNarrow ? ir::Type::B32 : ir::Type::B64;
    const int votes = tally.hasNarrow ? tally.narrowVotes : tally.wideVotes;
    storage_[buffer].word = votes > 0 ? realOf(type) : integerOf(type);
  }
  // What only moves from one buffer to another takes their type.
  for (Value access : accesses) {
    const Scalar stored = storage_[access->access.buffer].word;
    for (Value word : wordsOf(*access)) {
      if (isFlexible(word) && leaning(word) == 0 && stored == realOf(word->type)) {
        votes_[leaderOf(word)] = 1;
      }
    }
  }
}

Scalar Typing::of(Value value) const {
  if (value->type == ir::Type::Bool) return Scalar::Bool;
  const bool real = isFlexible(value) ? votes_[leaderOf(value)] > 0
                                      : value->has(ir::kWritesFloat) || isFloatSign_[value];
  return real ? realOf(value->type) : integerOf(value->type);
}

}  // namespace ilium::codegen::source
