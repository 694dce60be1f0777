#pragma once

#include <optional>
#include <span>
#include <string>

#include "cli/bindings.h"
#include "cli/inspector.h"
#include "cli/launch_shape.h"

namespace ilium::cli {

struct Timing {
  unsigned runs = 0;
  double medianSeconds = 0;
  uint64_t bytes = 0;  ///< Each array, once if it is read and once if it is written.

  double gigabytesPerSecond() const { return static_cast<double>(bytes) / medianSeconds / 1e9; }
};

/// What `ilium run` has to tell.
struct RunReport {
  const RunOptions& options;
  LaunchShape shape;
  const Inspector& inspector;
  std::span<const Output> outputs;
  std::string device;
  double firstSeconds = 0;  ///< With compiling, and moving the inputs to the device.
  std::optional<Timing> timing;
};

}  // namespace ilium::cli
