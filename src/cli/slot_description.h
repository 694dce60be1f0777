#pragma once

#include <string>

#include "il/interface.h"

namespace ilium::cli {

/// Such as `2D input` or `raw UAV`.
std::string describeSlot(const il::Program& program, const il::Slot& slot);

}  // namespace ilium::cli
