#include "ir/analysis/workload.h"

#include "ir/patterns.h"

namespace ilium::ir {

Workload workloadOf(const Kernel& kernel) {
  const auto isOwnColumn = [](Value x) { return x->op == Op::Position && x->immediate == 0; };
  const auto isOwnRow = [](Value row) { return row->op == Op::Position && row->immediate == 1; };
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
  return workload;
}

}  // namespace ilium::ir
