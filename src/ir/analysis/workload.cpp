#include "ir/analysis/workload.h"

#include <algorithm>

#include "ir/patterns.h"

namespace ilium::ir {
namespace {

bool isSpread(const ImageReads& reads) {
  constexpr uint32_t kWidestElement = 16;
  const bool skipsColumns =
      reads.columns.axis == 0 && reads.columns.scale * reads.elementBytes > kWidestElement;
  return reads.isSwept != 0 && (skipsColumns || (reads.rows.axis == 0 && reads.rows.scale != 0));
}

}  // namespace

Workload workloadOf(const Kernel& kernel, const ReadImages& images) {
  const auto isOwnColumn = [](Value x) { return x->op == Op::Position && x->axis() == 0; };
  const auto isOwnRow = [](Value row) { return row->op == Op::Position && row->axis() == 1; };
  Workload workload;
  walk(*kernel.body, [&](const Node& node) {
    ++workload.operations;
    workload.hasLoop |= node.op == Op::Loop;
    if (node.op == Op::Store && kernel.bufferOf(node).space == Space::Global &&
        isOwnColumn(node.address().x)) {
      workload.outputElementBytes = node.access.elementBytes;
      workload.outputSlot = kernel.bufferOf(node).slot;
    }
    if (node.op != Op::Load || isLinear(node.address())) return;
    Value row = node.address().y;
    workload.sharesReads |= !isOwnRow(row) || workload.hasLoop;
    workload.readsOtherRows |= !isOwnRow(row->op == Op::IAdd ? row->operands[0] : row);
  });
  workload.spreadsReads = workload.hasLoop && std::ranges::any_of(images, [](const auto& entry) {
                            return isSpread(entry.second);
                          });
  return workload;
}

}  // namespace ilium::ir
