#pragma once

#include <cstdint>

namespace ilium {

/// The stack of a thread that asks for no size, as a driver's workers do. It follows `ulimit -s`.
uint64_t defaultStackBytes();

}  // namespace ilium
