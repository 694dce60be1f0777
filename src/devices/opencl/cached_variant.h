#pragma once

#include "devices/opencl/variant.h"

namespace ilium::devices::opencl {

/// As writeVariant, through the disk cache.
Variant cachedVariant(const il::Program& program, const il::Specialization& specialization,
                      const Candidate& device, const Behaviour& behaviour);

}  // namespace ilium::devices::opencl
