#include "ir/analysis/sweeps.h"

#include <algorithm>
#include <set>
#include <utility>

#include "ir/patterns.h"

namespace ilium::ir {
namespace {

constexpr unsigned kOnThread = 1;
constexpr unsigned kOnTurn = 2;

/// What each value depends on. A loop's parameter is judged by how it starts.
NodeMap<unsigned> dependencesOf(const Kernel& kernel) {
  NodeMap<unsigned> depends(kernel);
  for (const Node& node : kernel.nodes) {
    if (node.op == Op::Position || node.op == Op::LocalIndex || node.op == Op::GroupId)
      depends[&node] = kOnThread;
  }
  walk(*kernel.body, [&](const Node& node) {
    for (Value operand : node.operands) depends[&node] |= depends[operand];
    for (Value parameter : node.parameters) {
      depends[parameter] = depends[node.operands[parameter->immediate]] | kOnTurn;
    }
    if (node.op == Op::Load) {
      for (Value word : node.results) depends[word] = depends[&node];
    } else if (node.op == Op::Exit) {
      for (Value result : node.owner->results)
        depends[result] |= depends[node.operands[result->immediate]];
    }
  });
  return depends;
}

SweptImage columnsOf(const Node& load) {
  constexpr int64_t kMaxScale = 16;
  constexpr int64_t kMaxOffset = 1024;
  Value x = load.address().x;
  const auto take = [&](Op op, int64_t otherwise) -> int64_t {
    if (x->op != op || !x->operands[1]->isConstant()) return otherwise;
    return static_cast<int32_t>(std::exchange(x, x->operands[0])->operands[1]->immediate);
  };
  const int64_t offset = take(Op::IAdd, 0);
  const int64_t scale =
      x->op == Op::Shl ? int64_t{1} << (take(Op::Shl, 0) & 31) : take(Op::IMul, 1);
  if (x->op != Op::Position || scale < 1 || scale > kMaxScale || std::abs(offset) > kMaxOffset) {
    return {load.access.elementBytes};
  }
  return {load.access.elementBytes, static_cast<uint32_t>(x->immediate),
          static_cast<int32_t>(scale), static_cast<int32_t>(offset), static_cast<int32_t>(offset)};
}

void widen(SweptImage& image, const SweptImage& other) {
  if (image.axis != other.axis || image.scale != other.scale) image.scale = 0;
  image.leastOffset = std::min(image.leastOffset, other.leastOffset);
  image.greatestOffset = std::max(image.greatestOffset, other.greatestOffset);
}

}  // namespace

SweptImages sweptImagesOf(const Kernel& kernel) {
  const NodeMap<unsigned> depends = dependencesOf(kernel);
  SweptImages swept;
  std::set<uint16_t> isSwept, isReadAsBytes;
  walk(*kernel.body, [&](const Node& node) {
    if (node.op != Op::Load) return;
    const Buffer& buffer = kernel.bufferOf(node);
    if (buffer.space != Space::Global || !buffer.readOnly) return;
    const Address address = node.address();
    if (isLinear(address)) isReadAsBytes.insert(buffer.slot);
    if (depends[address.x] == kOnTurn || depends[address.y] == kOnTurn) isSwept.insert(buffer.slot);
    const SweptImage columns = columnsOf(node);
    widen(swept.try_emplace(buffer.slot, columns).first->second, columns);
  });
  std::erase_if(swept, [&](const auto& entry) {
    return !isSwept.contains(entry.first) || isReadAsBytes.contains(entry.first);
  });
  return swept;
}

}  // namespace ilium::ir
