#pragma once

#include <unordered_map>

#include "ir/kernel.h"

namespace ilium::ir {

/// What a loop is, whose end depends on memory that other threads can write.
enum class Wait : uint8_t {
  /// It moves on in each iteration, as a search or a queue of work does, and seldom waits.
  Unlikely,
  /// It reads the same places until they change: a lock, a flag or a barrier.
  Polling,
};

/// Where the wavefronts of a compute kernel may wait for each other, or hand over data.
struct Waits {
  explicit Waits(const Kernel& kernel);

  std::unordered_map<Value, Wait> loops;
  std::unordered_map<Value, Ordering> accesses;
};

}  // namespace ilium::ir
