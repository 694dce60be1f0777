#include "codegen/llvm/cpu/lane_count.h"

#include "ir/analysis/bundles.h"
#include "ir/analysis/cost.h"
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

/// How much of a kernel's arithmetic is of each kind.
struct Mix {
  size_t bundled = 0;
  size_t bundledInLoops = 0;
  size_t all = 0;
};

Mix mixOf(const ir::Kernel& kernel, const ir::Divergence& divergence) {
  const ir::Bundles bundles(kernel, divergence);
  Mix mix;
  const auto count = [&](const auto& self, const ir::Node& node, bool isInLoop) -> void {
    if (node.op == ir::Op::Loop && node.immediate == ir::kCold) return;
    if (node.has(ir::kPure) && divergence.shapeOf(&node).isVarying()) {
      const size_t weight = isInLoop ? ir::kLikelyTurns : 1;
      const bool isBundled = bundles.holding(&node) != nullptr;
      mix.all += weight;
      mix.bundled += isBundled ? weight : 0;
      mix.bundledInLoops += isBundled && isInLoop ? weight : 0;
    }
    for (const ir::Region& region : node.regions) {
      for (ir::Value child : region) self(self, *child, isInLoop || node.op == ir::Op::Loop);
    }
  };
  count(count, *kernel.body, false);
  return mix;
}

bool gathers(const ir::Kernel& kernel, const ir::Divergence& divergence) {
  return ir::contains(*kernel.body, [&](const ir::Node& node) {
    return node.op == ir::Op::Load && ir::isLinear(node.address()) &&
           divergence.shapeOf(node.address().x).isVarying();
  });
}

bool updatesLocalMemory(const ir::Kernel& kernel) {
  return ir::contains(*kernel.body, [&](const ir::Node& node) {
    return node.op == ir::Op::Atomic && kernel.bufferOf(node).space == ir::Space::Local;
  });
}

/// Whether each pixel only passes a few whole elements through, in the order of memory.
bool isElementwise(const ir::Kernel& kernel, const ir::Divergence& divergence, const Mix& mix) {
  constexpr unsigned kMaxStreams = 4;
  constexpr size_t kMaxOperations = 32;
  if (!kernel.isPixel || mix.bundled != mix.all || mix.all > kMaxOperations) return false;
  unsigned streams = 0;
  return !ir::contains(*kernel.body, [&](const ir::Node& node) {
    if (!node.accessesMemory()) return node.op == ir::Op::Loop;
    const ir::Shape& x = divergence.shapeOf(node.address().x);
    if (x.isVarying() || !divergence.shapeOf(node.address().y).isUniform()) return true;
    if (x.isUniform()) return false;
    return x.stride != 1 || node.access.elementBytes != 16 || ++streams > kMaxStreams;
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
  const unsigned native = processor.nativeLanes();
  unsigned lanes = native;
  while (!kernel.isPixel && lanes > 4 && lanes / 2 >= kernel.groupThreads()) lanes /= 2;

  const auto divergence = ir::Divergence::inVector(kernel, lanes);
  const unsigned pressure = ir::registerPressure(kernel, divergence);
  const unsigned registers = processor.vectorRegisters();
  const Mix mix = mixOf(kernel, divergence);
  if (processor.streamsByLine() && isElementwise(kernel, divergence, mix)) return native / 4;
  const bool synchronizes =
      ir::contains(*kernel.body, [](const ir::Node& node) { return node.synchronizes(); });
  // A bundle fills registers with fewer lanes.
  if (pressure > registers && 9 * mix.bundledInLoops > 8 * mix.all && !synchronizes) {
    while (lanes > std::max(native / 4, 2U) && pressure * lanes > registers * native) lanes /= 2;
    return lanes;
  }
  if (pressure > registers && lanes == native && lanes > 4 && isMostlyDoubles(kernel))
    return lanes / 2;
  if (!isComputeBound(kernel, divergence)) {
    // Such atomics are spelled out lane by lane, and more would overflow the decoded code's cache.
    if (native == 16 && updatesLocalMemory(kernel)) return lanes;
    // A vector of any length pays the same to resume after a barrier, and for the instructions
    // between its gathers, which keep their cache misses from overlapping.
    constexpr unsigned kMaxPressure = 10;
    const bool paysPerVector = synchronizes || (native < 16 && gathers(kernel, divergence));
    const bool doubles = paysPerVector && pressure <= kMaxPressure && fitsGroup(kernel, 2 * native);
    return doubles ? 2 * native : lanes;
  }
  if (2 * mix.bundled > mix.all) return lanes;  // A bundle's words hide the latency.
  // A second vector is worth a few spills; a fourth is not, and only a loop repays its code.
  if (2 * pressure <= registers * 5 / 4 && fitsGroup(kernel, 2 * native)) lanes = 2 * native;
  const bool hasLoop =
      ir::contains(*kernel.body, [](const ir::Node& node) { return node.op == ir::Op::Loop; });
  if (hasLoop && 4 * pressure <= registers && lanes > native && fitsGroup(kernel, 4 * native))
    lanes = 4 * native;
  return lanes;
}

}  // namespace ilium::codegen
