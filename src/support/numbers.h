#pragma once

#include <cstdint>

namespace ilium {

constexpr uint64_t divideUp(uint64_t amount, uint64_t divisor) {
  return (amount + divisor - 1) / divisor;
}

constexpr uint64_t roundUp(uint64_t amount, uint64_t step) { return divideUp(amount, step) * step; }

}  // namespace ilium
