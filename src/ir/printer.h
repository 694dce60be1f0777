#pragma once

#include <string>

#include "ir/kernel.h"

namespace ilium::ir {

/// The kernel as text for people to read, one node to a line.
std::string print(const Kernel& kernel);

}  // namespace ilium::ir
