#pragma once

#include <algorithm>

#include "il/program.h"
#include "platform/processors.h"

namespace ilium::devices {

/// Programs work out a device's speed as SIMDs x clock x what a Radeon's SIMD does in a cycle, and
/// BOINC sets its time limits by that. This is the clock at which they get the host processor's
/// speed, where each of its `threads` is reported as a SIMD and a vector holds `lanes` floats.
inline unsigned radeonClockMHz(const ProcessorModel& model, unsigned threads, unsigned lanes) {
  constexpr unsigned kRadeonFlopsPerCycle = il::kWavefrontSize * 5;  // As BOINC counts them.
  constexpr unsigned kVectorUnits = 2;
  // IL's `mad` rounds twice, so it takes two instructions and each counts as one operation.
  const uint64_t flopsPerCycle = uint64_t{kVectorUnits} * lanes;
  const unsigned cores = std::min({threads, usableCores(), model.physicalCores});
  const uint64_t megaflops = flopsPerCycle * model.clockMHz * cores;
  return std::max<uint64_t>(megaflops / kRadeonFlopsPerCycle / threads, 1);
}

}  // namespace ilium::devices
