#pragma once

#include "codegen/source/source.h"
#include "devices/opencl/discovery.h"
#include "devices/opencl/probe.h"
#include "ir/analysis/workload.h"

namespace ilium::devices::opencl {

/// One variant of a program as OpenCL C that suits a device.
struct Variant {
  codegen::source::Source source;
  ir::Workload workload;
  uint32_t groupThreads = 0;  ///< As the IL sees it; 0 for a pixel kernel.
  uint32_t maxThreads = 1;    ///< In a work-group.
};

/// Needs a large stack. Throws NotSupported, naming the limit, if the kernel cannot fit the device.
Variant writeVariant(const il::Program& program, const il::Specialization& specialization,
                     const Candidate& device, const Behaviour& behaviour);

}  // namespace ilium::devices::opencl
