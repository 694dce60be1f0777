#include "codegen/llvm/simd/lane_count.h"

#include "ir/analysis/bundles.h"
#include "ir/analysis/pressure.h"
#include "ir/patterns.h"
#include "support/simd.h"

namespace ilium::codegen {
namespace {

/// Whether the time goes into arithmetic, whose latency more lanes can hide.
bool isComputeBound(const ir::Kernel& kernel, const ir::Divergence& divergence,
                    const LaneTuning& tuning) {
  size_t operations = 0;
  size_t accesses = 0;
  ir::walk(*kernel.body, [&](const ir::Node& node) {
    if (node.has(ir::kPure)) operations += divergence.shapeOf(&node).isVarying() ? 1 : 0;
    if (node.op == ir::Op::Loop) operations += tuning.computeBoundOperations;
    const bool isUniformLoad =
        node.op == ir::Op::Load && divergence.shapeOf(node.results[0]).isUniform();
    if (node.accessesMemory() && !isUniformLoad) ++accesses;
  });
  return operations >= accesses * tuning.computeBoundOperations;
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
    if (node.is(ir::Role::Cold)) return;
    if (node.has(ir::kPure) && divergence.shapeOf(&node).isVarying()) {
      const size_t weight = isInLoop ? ir::kLikelyIterations : 1;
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
bool isElementwise(const ir::Kernel& kernel, const ir::Divergence& divergence, const Mix& mix,
                   const LaneTuning& tuning) {
  if (!kernel.isPixel || mix.bundled != mix.all || mix.all > tuning.streamedOperations)
    return false;
  unsigned streams = 0;
  return !ir::contains(*kernel.body, [&](const ir::Node& node) {
    if (!node.accessesMemory()) return node.op == ir::Op::Loop;
    const ir::Shape& x = divergence.shapeOf(node.address().x);
    if (x.isVarying() || !divergence.shapeOf(node.address().y).isUniform()) return true;
    if (x.isUniform()) return false;
    return x.stride != 1 || node.access.elementBytes != 16 || ++streams > tuning.streamedArrays;
  });
}

/// Whether vectors of this length fill a group, and keep a row of it in one piece if shorter ones
/// do.
bool fitsGroup(const ir::Kernel& kernel, unsigned lanes) {
  if (kernel.isPixel) return true;
  const uint32_t row = kernel.groupSize[0];
  return kernel.groupThreads() % lanes == 0 && (row % lanes == 0 || row % (lanes / 2) != 0);
}

unsigned fastestLaneCount(const ir::Kernel& kernel, const SimdTarget& target) {
  constexpr unsigned kWordsPerElement = 4;

  const LaneTuning& tuning = target.laneTuning;
  if (tuning.lanes != 0) return tuning.lanes;
  const unsigned native = target.nativeLanes();
  unsigned lanes = native;
  while (!kernel.isPixel && lanes > kShortestVector && lanes / 2 >= kernel.groupThreads())
    lanes /= 2;

  const auto divergence = ir::Divergence::inVector(kernel, lanes);
  const unsigned pressure = ir::registerPressure(kernel, divergence);
  const unsigned registers = target.vectorRegisters;
  const Mix mix = mixOf(kernel, divergence);
  const auto exceeds = [&](size_t part, double share) {
    return static_cast<double>(part) > share * static_cast<double>(mix.all);
  };
  // With this many lanes, one bundle fills a register.
  const unsigned bundleLanes = native / kWordsPerElement;
  if (tuning.streamedArrays != 0 && isElementwise(kernel, divergence, mix, tuning))
    return bundleLanes;
  const bool synchronizes = ir::containsBarrier(*kernel.body);
  if (pressure > registers && exceeds(mix.bundledInLoops, tuning.bundledLoopShare) &&
      !synchronizes) {
    while (lanes > std::max(bundleLanes, 2U) && pressure * lanes > registers * native) lanes /= 2;
    return lanes;
  }
  if (pressure > registers && lanes == native && lanes > kShortestVector && isMostlyDoubles(kernel))
    return lanes / 2;
  if (!isComputeBound(kernel, divergence, tuning)) {
    if (2 * native > tuning.maxLanesWithLocalAtomics && updatesLocalMemory(kernel)) return lanes;
    // A vector of any length pays the same to resume after a barrier, and for the instructions
    // between its gathers, which keep their cache misses from overlapping.
    const bool paysPerVector =
        synchronizes || (tuning.overlapsGathers && gathers(kernel, divergence));
    const bool doubles =
        paysPerVector && pressure <= tuning.memoryBoundPressure && fitsGroup(kernel, 2 * native);
    return doubles ? 2 * native : lanes;
  }
  if (exceeds(mix.bundled, tuning.bundledShare)) return lanes;
  if (2 * pressure <= registers * tuning.twoVectorsPressure && fitsGroup(kernel, 2 * native))
    lanes = 2 * native;
  // Only a loop repays the code of four vectors.
  if (ir::contains(*kernel.body, ir::Op::Loop) &&
      4 * pressure <= registers * tuning.fourVectorsPressure && lanes > native &&
      fitsGroup(kernel, 4 * native))
    lanes = 4 * native;
  return lanes;
}

}  // namespace

unsigned chooseLaneCount(const ir::Kernel& kernel, const SimdTarget& target) {
  const unsigned lanes = fastestLaneCount(kernel, target);
  if (kernel.packsRows()) return lanes;
  if (kernel.narrowWidth != 0) return std::min(lanes, kernel.narrowWidth);
  // A run that overhangs both ends of its row is loaded element by element.
  if (kernel.isPixel && kernel.domain && target.laneTuning.lanes == 0)
    return std::min(lanes, std::max(std::bit_floor(kernel.domain->size[0]), kShortestVector));
  return lanes;
}

}  // namespace ilium::codegen
