// The limits that Linux's control groups put on this process.
#pragma once

#include <cstdint>

namespace ilium {

// Each is the lowest of any group above the process, or the type's largest value.
uint64_t memoryAllowedByGroups();
unsigned coresAllowedByGroups();

}  // namespace ilium
