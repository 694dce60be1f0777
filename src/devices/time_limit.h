// ILIUM_TIMEOUT.
#pragma once

#include <chrono>
#include <functional>

#include "devices/launch.h"
#include "support/error.h"

namespace ilium::devices {

/// The failure of a launch that was ended for running longer than `limit`.
Error overdueError(std::chrono::milliseconds limit);

/// Calls `run` on the launch, with a Launch::stop that is also set once `limit` has passed. Throws
/// if it came to that.
void runWithin(std::chrono::milliseconds limit, Launch launch,
               const std::function<void(const Launch&)>& run);

}  // namespace ilium::devices
