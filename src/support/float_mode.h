#pragma once

#include <cstdint>

namespace ilium {

enum class Denormals { Keep, Flush };

/// Puts the thread into round-to-nearest with no traps, and restores the caller's mode and
/// exception flags afterwards.
class ScopedFloatMode {
 public:
  explicit ScopedFloatMode(Denormals denormals);
  ~ScopedFloatMode();
  ScopedFloatMode(const ScopedFloatMode&) = delete;
  ScopedFloatMode& operator=(const ScopedFloatMode&) = delete;

 private:
  uint64_t saved_;
};

}  // namespace ilium
