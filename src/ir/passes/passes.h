// Each pass gives a new kernel that computes the same as the old one. Its file says why it exists.
#pragma once

#include "ir/kernel.h"

namespace ilium::ir {

/// How a target makes the threads of one wavefront meet.
enum class WavefrontBarriers {
  Cheap,     ///< As cheaply as those of a group, or more so.
  Possible,  ///< At a price, so a group's barrier is better wherever it is safe.
  Absent,
};

/// What a back end can do for itself.
struct Target {
  WavefrontBarriers wavefrontBarriers = WavefrontBarriers::Absent;
  bool hasFma = true;
  /// Whether a mask makes the exact plain product cheap enough outside loops.
  bool hasMaskedProducts = false;
  bool hasExp2AndLog2 = false;
  bool hasTrigonometry = false;
  /// Whether a loop may get a second, faster copy. Source that people read is better without.
  bool duplicatesLoops = true;
  /// How far to unroll such a copy. A GPU needs many loads in flight.
  size_t unrolledNodes = 512;
};

/// Runs all the passes that lie between lowering and a back end.
Kernel optimize(Kernel kernel, const Target& target);

Kernel buildSsa(const Kernel& kernel);
Kernel simplify(Kernel kernel);
Kernel speculateInLoops(const Kernel& kernel);
Kernel speculateInStretches(const Kernel& kernel);
Kernel unrollLoops(const Kernel& kernel);
Kernel useIntegerCoordinates(const Kernel& kernel);
Kernel mergeAccesses(Kernel kernel);
Kernel pairWords(Kernel kernel);
Kernel proveLoopBounds(const Kernel& kernel, const Target& target);
Kernel keepLockStep(const Kernel& kernel);
Kernel clearLocalMemory(const Kernel& kernel);
/// Leaves variables, for buildSsa.
Kernel convergeAtBarriers(const Kernel& kernel, WavefrontBarriers barriers);
Kernel expandElementaryFunctions(const Kernel& kernel, const Target& target);

}  // namespace ilium::ir
