#pragma once

#include <chrono>
#include <mutex>

namespace ilium::runtime {

/// Measures the share of a span of time in which a context ran kernels. The context calls the first
/// four methods as its queue reaches each point.
class BusyMeter {
 public:
  using Clock = std::chrono::steady_clock;

  void start() {
    const std::lock_guard lock(mutex_);
    start_ = Clock::now();
    busy_ = {};
  }
  void kernelStarts() {
    const std::lock_guard lock(mutex_);
    kernelStart_ = Clock::now();
  }
  void kernelEnds() {
    const std::lock_guard lock(mutex_);
    busy_ += Clock::now() - kernelStart_;
  }
  void stop() {
    const std::lock_guard lock(mutex_);
    elapsed_ = Clock::now() - start_;
  }

  /// From 0 to 1.
  double busyShare() const {
    const std::lock_guard lock(mutex_);
    return elapsed_.count() > 0 ? busy_ / elapsed_ : 0;
  }

 private:
  mutable std::mutex mutex_;
  Clock::time_point start_, kernelStart_;
  std::chrono::duration<double> busy_{}, elapsed_{};
};

}  // namespace ilium::runtime
