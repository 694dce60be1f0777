// The order of the passes.
#include "ir/analysis/guesses.h"
#include "ir/passes/passes.h"
#include "ir/printer.h"
#include "ir/verifier.h"
#include "support/log.h"

namespace ilium::ir {

Kernel optimize(Kernel kernel, const Target& target) {
  const auto has = [&](const auto& test) { return contains(*kernel.body, test); };
  const auto usesLocalMemory = [&](const Node& node) { return kernel.accessesLocalMemory(node); };

  kernel = simplify(buildSsa(kernel));
  if (!kernel.isPixel) kernel = supportWaits(std::move(kernel), target);
  const bool hasLoops = has([](const Node& node) { return node.op == Op::Loop; });
  if (hasLoops && target.duplicatesLoops && target.hasFma) kernel = speculateInLoops(kernel);
  if (hasLoops) kernel = simplify(unrollLoops(kernel));
  kernel = pairWords(mergeAccesses(useIntegerCoordinates(kernel)));
  if (!kernel.isPixel) kernel = keepLockStep(std::move(kernel));
  if (hasLoops && target.duplicatesLoops) kernel = simplify(proveLoopBounds(kernel, target));
  const auto hasManySums = [&](const Node& node) {
    return node.parameters.size() > target.vectorRegisters / 2;
  };
  if (target.runsInLanes() && has(hasManySums)) kernel = splitLoops(kernel, target);
  if (has(usesLocalMemory)) kernel = clearLocalMemory(kernel);
  if (hasLoops && target.timeLimit) kernel = buildSsa(limitTime(kernel, *target.timeLimit));
  if (has([](const Node& node) { return node.synchronizes(); })) {
    kernel = simplify(buildSsa(convergeAtBarriers(kernel)));
  }
  if (!target.hasIndependentWavefronts && kernel.groupThreads() > kWavefrontSize &&
      contains(*kernel.body, Op::Yield)) {
    kernel = simplify(buildSsa(interleaveWavefronts(kernel)));
  }
  if (has([](const Node& node) { return node.has(kApproximate); })) {
    kernel = expandElementaryFunctions(kernel, target);
  }

  // After simplify, which would turn its branches into selects.
  if (target.duplicatesLoops && target.hasFma && !target.hasMaskedProducts && has(canGuess))
    kernel = speculateInStretches(kernel);
  if (target.runsInLanes()) kernel = delayLoads(kernel);

  // Cheap beside code generation, and an error here is kinder than a crash there.
  verify(kernel);
  if (isLogged(LogLevel::Debug)) log(LogLevel::Debug, "optimised kernel:\n{}", print(kernel));
  return kernel;
}

}  // namespace ilium::ir
