// A driver for a CPU keeps the variables of a whole work-group on one thread's stack, and PoCL does
// not check that they fit. These tell how much a kernel would put there.
#pragma once

#include <cstdint>

#include "ir/kernel.h"

namespace ilium::ir {

/// One thread's arrays.
uint64_t privateArrayBytes(const Kernel& kernel);

/// The values of one thread that outlive a barrier or the edge of a loop. At either, the driver may
/// switch to the group's next thread, so each such value takes a place of its own.
uint64_t keptValueBytes(const Kernel& kernel);

}  // namespace ilium::ir
