#include "ir/verifier.h"

#include <algorithm>

#include "support/error.h"

namespace ilium::ir {
namespace {

bool haveSameTypes(const Values& values, const std::vector<Node*>& members) {
  return std::ranges::equal(values, members, {}, &Node::type, &Node::type);
}

bool hasFittingOperands(const Node& node) {
  const Values& operands = node.operands;
  const int count = infoOf(node.op).operands;
  if (count >= 0 && operands.size() != static_cast<size_t>(count)) return false;
  const auto allAre = [&](size_t first, size_t end, Type type) {
    return std::all_of(&operands[first], &operands[end - 1] + 1,
                       [type](Value operand) { return operand->type == type; });
  };
  if (node.accessesMemory()) return allAre(0, Address::kOperands, Type::B32);
  switch (node.op) {
    case Op::If:
    case Op::Vote: return operands[0]->type == Type::Bool;
    case Op::Select: return operands[0]->type == Type::Bool && allAre(1, 3, node.type);
    case Op::Loop: return haveSameTypes(operands, node.parameters);
    case Op::Repeat: return haveSameTypes(operands, node.owner->parameters);
    case Op::Exit: return haveSameTypes(operands, node.owner->results);
    default: return !node.has(kPure) || allAre(0, operands.size(), operands[0]->type);
  }
}

class Verifier {
 public:
  Verifier(const Kernel& kernel, std::string_view maker)
      : maker_(maker), visible_(kernel), open_(kernel) {
    check(*kernel.body);
  }

 private:
  void require(bool holds, const Node& node, const char* rule) const {
    if (holds) return;
    fail(ErrorKind::Internal, "after {}: {} %{}, from line {}, {}", maker_, infoOf(node.op).name,
         node.id, node.line, rule);
  }

  void setVisible(const Node& node, bool visible) {
    visible_[&node] = visible;
    for (Value result : node.results) visible_[result] = visible;
  }

  void check(const Node& node) {
    for (Value operand : node.operands) {
      require(operand != nullptr && (operand->has(kLeaf) || visible_[operand]), node,
              "uses a value that is not visible");
    }
    require(hasFittingOperands(node), node, "has the wrong operands");
    require(node.attribute.index() == infoOf(node.op).attribute.index(), node,
            "has the wrong attribute");
    require(node.op != Op::Get && node.op != Op::Set, node, "is a variable");
    require(node.op != Op::Exit || open_[node.owner], node, "is outside what it exits");

    open_[&node] = true;
    for (Value parameter : node.parameters) visible_[parameter] = true;
    for (const Region& region : node.regions) checkRegion(node, region);
    for (Value parameter : node.parameters) visible_[parameter] = false;
    open_[&node] = false;
  }

  void checkRegion(const Node& construct, const Region& region) {
    require(!region.empty(), construct, "has an empty region");
    for (Value node : region) {
      const bool ends = node->op == Op::Exit || node->op == Op::Repeat ||
                        (node->has(kConstruct) && node->exits.empty());
      require(ends == (node == region.back()), *node, "and the end of its region disagree");
      require(node->op != Op::Repeat || node->owner == &construct, *node, "is not in its loop");
      check(*node);
      setVisible(*node, true);
    }
    for (Value node : region) setVisible(*node, false);
  }

  std::string_view maker_;
  NodeMap<bool> visible_;
  NodeMap<bool> open_;
};

}  // namespace

void verify(const Kernel& kernel, std::string_view maker) {
  const Verifier verifier(kernel, maker);
}

}  // namespace ilium::ir
