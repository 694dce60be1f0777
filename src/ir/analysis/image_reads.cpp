#include "ir/analysis/image_reads.h"

#include <algorithm>
#include <set>

#include "ir/analysis/addresses.h"
#include "ir/patterns.h"

namespace ilium::ir {
namespace {

constexpr unsigned kOnThread = 1;
constexpr unsigned kOnIteration = 2;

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
      depends[parameter] = depends[node.operands[parameter->index()]] | kOnIteration;
    }
    if (node.op == Op::Load) {
      for (Value word : node.results) depends[word] = depends[&node];
    } else if (node.op == Op::Exit) {
      for (Value result : node.owner->results)
        depends[result] |= depends[node.operands[result->index()]];
    }
  });
  return depends;
}

Reach reachOf(Value coordinate, AddressAnalysis& addresses) {
  constexpr int32_t kMaxScale = 16;
  constexpr int32_t kMaxOffset = 1024;
  const AffineForm& form = addresses.of(coordinate);
  const auto offset = static_cast<int32_t>(form.constant);
  if (form.bits != 32 || form.terms.size() != 1 || offset < -kMaxOffset || offset > kMaxOffset)
    return {};
  for (const uint32_t axis : {0, 1}) {
    const auto scale = static_cast<int32_t>(addresses.factorOf(coordinate, Op::Position, axis));
    if (scale >= 1 && scale <= kMaxScale) return {axis, scale, offset, offset};
  }
  return {};
}

void widen(Reach& reach, const Reach& other) {
  if (reach.axis != other.axis || reach.scale != other.scale) reach.scale = 0;
  reach.leastOffset = std::min(reach.leastOffset, other.leastOffset);
  reach.greatestOffset = std::max(reach.greatestOffset, other.greatestOffset);
}

}  // namespace

ReadImages readImagesOf(const Kernel& kernel) {
  const NodeMap<unsigned> depends = dependencesOf(kernel);
  AddressAnalysis addresses(kernel);
  ReadImages images;
  std::set<uint16_t> isReadAsBytes;
  walk(*kernel.body, [&](const Node& node) {
    if (node.op != Op::Load) return;
    const Buffer& buffer = kernel.bufferOf(node);
    if (buffer.space != Space::Global || !buffer.readOnly) return;
    const Address address = node.address();
    if (isLinear(address)) {
      isReadAsBytes.insert(buffer.slot);
      return;
    }
    const ImageReads own{node.access.elementBytes, 0, reachOf(address.x, addresses),
                         reachOf(address.y, addresses)};
    ImageReads& all = images.try_emplace(buffer.slot, own).first->second;
    widen(all.columns, own.columns);
    widen(all.rows, own.rows);
    if (depends[address.x] == kOnIteration || depends[address.y] == kOnIteration) all.isSwept = 1;
  });
  std::erase_if(images, [&](const auto& entry) {
    const auto& [slot, reads] = entry;
    return isReadAsBytes.contains(slot) || (reads.isSwept == 0 && !reads.isTransposed());
  });
  return images;
}

}  // namespace ilium::ir
