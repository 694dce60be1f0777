#pragma once

#include "devices/opencl/session.h"

namespace ilium::devices::opencl {

/// A stream over an in-order queue. It launches BuiltKernels.
class DriverStream : public Stream {
 public:
  /// Waits for the commands that the driver already has, and lets go of what they used.
  virtual void finishStarted() = 0;
};

std::shared_ptr<DriverStream> makeStream(std::shared_ptr<Session> session);

}  // namespace ilium::devices::opencl
