#pragma once

#include <memory>

#include "devices/host_device.h"

namespace ilium::devices {

/// A stream that runs HostKernels on a thread of its own, which starts when it is first needed.
std::shared_ptr<Stream> makeHostStream(std::shared_ptr<HostDevice> device);

}  // namespace ilium::devices
