#pragma once

#include <optional>

#include "ir/kernel.h"

namespace ilium::ir {

/// How much each integer seems to grow from a thread to the same thread of the next group. It
/// ignores overflow, and so is fit only for hints.
using GroupSteps = NodeMap<std::optional<uint32_t>>;

GroupSteps groupStepsOf(const Kernel& kernel);

}  // namespace ilium::ir
