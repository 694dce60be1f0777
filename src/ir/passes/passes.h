// Each pass gives a new kernel that computes the same as the old one. Its file says why it exists.
#pragma once

#include <optional>

#include "ir/kernel.h"

namespace ilium::ir {

/// How long a launch may run. The host binds zeroed words at `statusSlot`, and reads them
/// afterwards.
struct TimeLimit {
  static constexpr uint32_t kStartWord = 0;
  static constexpr uint32_t kOverdueWord = 1;  ///< Not 0 if a thread left early.
  static constexpr uint32_t kStatusBytes = 16;

  uint64_t nanoseconds = 0;
  uint16_t statusSlot = 0;
};

/// What a back end can do for itself.
struct Target {
  /// Whether the wavefronts of a group can run, and meet at barriers, independently. If not, a
  /// group's barrier stands for a wavefront's.
  bool hasIndependentWavefronts = false;
  bool hasFma = true;
  /// Whether a mask makes the exact plain product cheap enough outside loops.
  bool hasMaskedProducts = false;
  /// How many, where threads run as the lanes of a vector; else 0.
  unsigned vectorRegisters = 0;
  bool hasExp2AndLog2 = false;
  bool hasTrigonometry = false;
  /// Whether a loop may get a second, faster copy. Source that people read is better without.
  bool duplicatesLoops = true;
  /// How far to unroll such a copy. A GPU needs many loads in flight.
  size_t unrolledNodes = 512;
  /// Set where the host cannot stop a kernel, which must then keep to the limit by itself.
  std::optional<TimeLimit> timeLimit;

  bool runsInLanes() const { return vectorRegisters != 0; }
};

/// Runs all the passes that lie between lowering and a back end.
Kernel optimize(Kernel kernel, const Target& target);

Kernel buildSsa(const Kernel& kernel);
Kernel simplify(Kernel kernel);
Kernel supportWaits(Kernel kernel, const Target& target);
Kernel speculateInLoops(const Kernel& kernel);
Kernel speculateInStretches(const Kernel& kernel);
Kernel unrollLoops(const Kernel& kernel);
Kernel useIntegerCoordinates(const Kernel& kernel);
Kernel mergeAccesses(Kernel kernel);
Kernel pairWords(Kernel kernel);
Kernel proveLoopBounds(const Kernel& kernel, const Target& target);
Kernel splitLoops(const Kernel& kernel, const Target& target);
Kernel keepLockStep(Kernel kernel);
Kernel clearLocalMemory(const Kernel& kernel);
// These leave variables, for buildSsa.
Kernel limitTime(const Kernel& kernel, const TimeLimit& limit);
Kernel convergeAtBarriers(const Kernel& kernel);
Kernel interleaveWavefronts(const Kernel& kernel);

Kernel expandElementaryFunctions(const Kernel& kernel, const Target& target);
Kernel delayLoads(const Kernel& kernel);

}  // namespace ilium::ir
