#pragma once

#include <cstdint>

namespace ilium {

/// Changes in the child of every fork after the first call. Whoever owns threads compares it with
/// the value from when they started: if it differs they are gone, and their locks may be held.
uint32_t forkGeneration();

}  // namespace ilium
