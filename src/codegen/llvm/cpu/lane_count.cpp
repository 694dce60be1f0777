#include "codegen/llvm/cpu/lane_count.h"

#include "ir/analysis/pressure.h"
#include "ir/patterns.h"

namespace ilium::codegen {
namespace {

/// Whether the time goes into arithmetic, whose latency more lanes can hide.
bool isComputeBound(const ir::Kernel& kernel, const ir::Divergence& divergence) {
  constexpr size_t kOperationsPerAccess = 10;
  size_t operations = 0;
  size_t accesses = 0;
  ir::walk(*kernel.body, [&](const ir::Node& node) {
    if (node.has(ir::kPure)) operations += divergence.shapeOf(&node).isVarying() ? 1 : 0;
    if (node.op == ir::Op::Loop) operations += kOperationsPerAccess;
    const bool isUniformLoad =
        node.op == ir::Op::Load && divergence.shapeOf(node.results[0]).isUniform();
    if (node.accessesMemory() && !isUniformLoad) ++accesses;
  });
  return operations >= accesses * kOperationsPerAccess;
}

bool isMostlyDoubles(const ir::Kernel& kernel) {
  int balance = 0;
  ir::walk(*kernel.body, [&](const ir::Node& node) {
    if (node.has(ir::kReadsFloat)) balance += ir::usesDoubles(node) ? 1 : -1;
  });
  return balance > 0;
}

/// Whether vectors of this length fill a group, and keep a row of it in one piece if shorter ones
/// do.
bool fitsGroup(const ir::Kernel& kernel, unsigned lanes) {
  if (kernel.isPixel) return true;
  const uint32_t row = kernel.groupSize[0];
  return kernel.groupThreads() % lanes == 0 && (row % lanes == 0 || row % (lanes / 2) != 0);
}

}  // namespace

unsigned chooseLaneCount(const ir::Kernel& kernel, const Processor& processor) {
  const unsigned native = processor.vectorBytes() / 4;
  unsigned lanes = native;
  while (!kernel.isPixel && lanes > 4 && lanes / 2 >= kernel.groupThreads()) lanes /= 2;

  const auto divergence = ir::Divergence::inVector(kernel, lanes);
  const unsigned pressure = ir::registerPressure(kernel, divergence);
  const unsigned registers = processor.vectorRegisters();
  if (pressure > registers && lanes == native && lanes > 4 && isMostlyDoubles(kernel))
    return lanes / 2;
  if (!isComputeBound(kernel, divergence)) return lanes;
  // A second vector is worth a few spills; a fourth is not, and only a loop repays its code.
  if (2 * pressure <= registers * 5 / 4 && fitsGroup(kernel, 2 * native)) lanes = 2 * native;
  const bool hasLoop =
      ir::contains(*kernel.body, [](const ir::Node& node) { return node.op == ir::Op::Loop; });
  if (hasLoop && 4 * pressure <= registers && lanes > native && fitsGroup(kernel, 4 * native))
    lanes = 4 * native;
  return lanes;
}

}  // namespace ilium::codegen
