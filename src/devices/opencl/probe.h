#pragma once

#include "devices/opencl/session.h"

namespace ilium::devices::opencl {

/// What a device does under -cl-denorms-are-zero. The specification makes that option a hint, and
/// lets it flush doubles too, so only a trial can tell.
struct FlushingTrial {
  uint8_t exact = 0;  ///< As in codegen::source::Arithmetic.
  bool keepsDoubles = false;
};

/// Builds and runs a small kernel. Throws if the driver cannot.
FlushingTrial tryFlushing(Session& session);

}  // namespace ilium::devices::opencl
