#include "ir/analysis/workload.h"

#include "ir/patterns.h"

namespace ilium::ir {

Workload workloadOf(const Kernel& kernel) {
  Workload workload;
  walk(*kernel.body, [&](const Node& node) {
    ++workload.operations;
    workload.hasLoop |= node.op == Op::Loop;
    if (node.op != Op::Load || isLinear(node.address())) return;
    Value row = node.address().y;
    workload.sharesReads |= row->op != Op::Position || row->immediate != 1 || workload.hasLoop;
  });
  return workload;
}

}  // namespace ilium::ir
