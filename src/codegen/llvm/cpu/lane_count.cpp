#include "codegen/llvm/cpu/lane_count.h"

#include "ir/analysis/bundles.h"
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

/// Whether the kernel's time goes into loops on bundles, which fill registers with fewer lanes.
bool loopsOnBundles(const ir::Kernel& kernel, const ir::Divergence& divergence) {
  constexpr size_t kLikelyTurns = 64;
  const ir::Bundles bundles(kernel, divergence);
  size_t packed = 0;
  size_t others = 0;
  const auto count = [&](const auto& self, const ir::Node& node, size_t weight) -> void {
    if (node.op == ir::Op::Loop && node.immediate == ir::kCold) return;
    if (node.has(ir::kPure) && divergence.shapeOf(&node).isVarying())
      (weight > 1 && bundles.holding(&node) != nullptr ? packed : others) += weight;
    for (const ir::Region& region : node.regions) {
      for (ir::Value child : region)
        self(self, *child, node.op == ir::Op::Loop ? kLikelyTurns : weight);
    }
  };
  count(count, *kernel.body, 1);
  return packed > 8 * others &&
         !ir::contains(*kernel.body, [](const ir::Node& node) { return node.synchronizes(); });
}

/// Whether much is done once for each vector, however short: resuming after a barrier, or what
/// fills the processor's window between one lane's load and the next.
bool hasCostPerVector(const ir::Kernel& kernel, const ir::Divergence& divergence) {
  return ir::contains(*kernel.body, [&](const ir::Node& node) {
    return node.synchronizes() || (node.op == ir::Op::Load && ir::isLinear(node.address()) &&
                                   divergence.shapeOf(node.address().x).isVarying());
  });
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
  if (pressure > registers && loopsOnBundles(kernel, divergence)) {
    while (lanes > std::max(native / 4, 2U) && pressure * lanes > registers * native) lanes /= 2;
    return lanes;
  }
  if (pressure > registers && lanes == native && lanes > 4 && isMostlyDoubles(kernel))
    return lanes / 2;
  const bool computes = isComputeBound(kernel, divergence);
  if (!computes && (native >= 16 || !hasCostPerVector(kernel, divergence))) return lanes;
  // A second vector is worth a few spills; a fourth is not, and only a loop repays its code.
  if (2 * pressure <= registers * 5 / 4 && fitsGroup(kernel, 2 * native)) lanes = 2 * native;
  const bool hasLoop =
      ir::contains(*kernel.body, [](const ir::Node& node) { return node.op == ir::Op::Loop; });
  if (computes && hasLoop && 4 * pressure <= registers && lanes > native &&
      fitsGroup(kernel, 4 * native))
    lanes = 4 * native;
  return lanes;
}

}  // namespace ilium::codegen
