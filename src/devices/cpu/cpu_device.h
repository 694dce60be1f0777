#pragma once

#include <memory>

#include "devices/host_device.h"

namespace ilium::devices {

/// Device `cpu`: SIMD code on all cores. Reads ILIUM_THREADS and ILIUM_CPU_ISA at each call.
std::shared_ptr<HostDevice> makeCpuDevice();

}  // namespace ilium::devices
