#pragma once

#include <memory>
#include <optional>
#include <string>

#include "devices/opencl/probe.h"

namespace ilium::devices::opencl {

/// Runs an IL kernel as any other would be run, and holds its results against the reference
/// device's. Describes the first that is wrong, or why there are none. Needs a large stack.
std::optional<std::string> faultInTrial(const std::shared_ptr<Session>& session,
                                        const Behaviour& behaviour);

}  // namespace ilium::devices::opencl
