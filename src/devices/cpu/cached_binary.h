#pragma once

#include "devices/cpu/cpu_binary.h"

namespace ilium::devices {

/// As compileForCpu, through the disk cache.
CpuBinary cachedBinary(const il::Program& program, const il::Specialization& specialization,
                       const codegen::Processor& processor);

}  // namespace ilium::devices
