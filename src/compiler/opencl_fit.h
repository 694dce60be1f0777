// Fits OpenCL C to what a driver allows. Each failure is NotSupported, and names the limit.
#pragma once

#include "codegen/source/source.h"
#include "compiler/targets/opencl_driver.h"

namespace ilium::compiler::opencl {

codegen::source::Options optionsFor(const ir::Kernel& kernel, const Driver& driver);
std::string_view extraBuildOptions(const ir::Kernel& kernel, const Driver& driver);
bool hasRoomForParameters(const codegen::source::Source& source, const Limits& limits);
void requireFit(const codegen::source::Source& source, const Limits& limits);

}  // namespace ilium::compiler::opencl
