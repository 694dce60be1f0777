#include "ir/analysis/image_reads.h"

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

Reach reachOf(Value x) {
  constexpr int64_t kMaxScale = 16;
  constexpr int64_t kMaxOffset = 1024;
  const auto take = [&](Op op, int64_t otherwise) -> int64_t {
    if (x->op != op || !x->operands[1]->isConstant()) return otherwise;
    return static_cast<int32_t>(std::exchange(x, x->operands[0])->operands[1]->immediate);
  };
  const int64_t offset = take(Op::IAdd, 0);
  const int64_t scale =
      x->op == Op::Shl ? int64_t{1} << (take(Op::Shl, 0) & 31) : take(Op::IMul, 1);
  if (x->op != Op::Position || scale < 1 || scale > kMaxScale || std::abs(offset) > kMaxOffset) {
    return {};
  }
  return {static_cast<uint32_t>(x->immediate), static_cast<int32_t>(scale),
          static_cast<int32_t>(offset), static_cast<int32_t>(offset)};
}

void widen(Reach& reach, const Reach& other) {
  if (reach.axis != other.axis || reach.scale != other.scale) reach.scale = 0;
  reach.leastOffset = std::min(reach.leastOffset, other.leastOffset);
  reach.greatestOffset = std::max(reach.greatestOffset, other.greatestOffset);
}

}  // namespace

ReadImages readImagesOf(const Kernel& kernel) {
  const NodeMap<unsigned> depends = dependencesOf(kernel);
  ReadImages images;
  std::set<uint16_t> isReadAsBytes;
  walk(*kernel.body, [&](const Node& node) {
    if (node.op != Op::Load) return;
    const Buffer& buffer = kernel.bufferOf(node);
    if (buffer.space != Space::Global || !buffer.readOnly) return;
    const Address address = node.address();
    if (isLinear(address)) isReadAsBytes.insert(buffer.slot);
    const ImageReads own{node.access.elementBytes, 0, reachOf(address.x), reachOf(address.y)};
    ImageReads& all = images.try_emplace(buffer.slot, own).first->second;
    widen(all.columns, own.columns);
    widen(all.rows, own.rows);
    if (depends[address.x] == kOnTurn || depends[address.y] == kOnTurn) all.isSwept = 1;
  });
  std::erase_if(images, [&](const auto& entry) {
    const auto& [slot, reads] = entry;
    return isReadAsBytes.contains(slot) || (reads.isSwept == 0 && !reads.isTransposed());
  });
  return images;
}

}  // namespace ilium::ir
