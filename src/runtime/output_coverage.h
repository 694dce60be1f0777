#pragma once

#include <cstdint>

#include "il/program.h"

namespace ilium::runtime {

/// A bit for each o# of which every thread is sure to write all four components. The old contents
/// of such an output need not reach the device. May miss some.
uint32_t alwaysWrittenOutputs(const il::Program& program);

}  // namespace ilium::runtime
