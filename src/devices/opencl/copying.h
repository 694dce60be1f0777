#pragma once

#include "devices/opencl/session.h"

namespace ilium::devices::opencl {

/// Queues a transfer of which at least one side is a buffer. `event` receives that of its end.
void enqueueCopy(const Session& session, cl_command_queue queue, const Transfer& transfer,
                 cl_event* event);

}  // namespace ilium::devices::opencl
