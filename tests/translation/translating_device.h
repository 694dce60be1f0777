// Devices that put the runtime's variants through the translator, as `ilium translate` would.
#pragma once

#include <memory>
#include <string_view>

#include "devices/device.h"
#include "translation/foreign_compilers.h"

namespace ilium::translation {

/// Compiles each variant's translation, and runs nothing.
std::shared_ptr<devices::Device> makeCompileOnlyDevice(Compiler compiler);

/// As devices::openDevice, but also knows `cuda-source`, which runs CUDA C++ on the first GPU.
std::shared_ptr<devices::Device> openDevice(std::string_view name);

}  // namespace ilium::translation
