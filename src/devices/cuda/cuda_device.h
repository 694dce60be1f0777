#pragma once

#include <memory>

#include "devices/device.h"

namespace ilium::devices {

/// At least 1. Throws, with the reason, if the machine has no NVIDIA GPU that can be used.
unsigned countCudaDevices();

std::shared_ptr<Device> makeCudaDevice(unsigned ordinal);

}  // namespace ilium::devices
