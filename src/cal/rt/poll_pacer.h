#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>

namespace ilium::cal {

/// Decides how long a poll of a pending event waits for it. A client that spins would otherwise
/// take a core from the kernel. Threads that race here only get another wait.
class PollPacer {
 public:
  using Clock = std::chrono::steady_clock;
  using Wait = std::chrono::microseconds;

  Wait beginPoll(uint64_t event, Clock::time_point now) {
    // A client may spin on several events.
    const bool isRepeat = recent_[event % recent_.size()].exchange(event) == event;
    // Each waking interrupts a worker, so a client that does nothing else is woken less and less.
    const bool isTight = lastEvent_.exchange(event) == event && now - lastEnd_.load() < kTightGap;
    Wait wait = isRepeat ? kShortest : Wait::zero();
    if (isRepeat && isTight) wait = std::clamp(2 * lastWait_.load(), kShortest, kLongest);
    lastWait_ = wait;
    return wait;
  }

  void endPoll(Clock::time_point now) { lastEnd_ = now; }

 private:
  static constexpr Wait kTightGap{20}, kShortest{100}, kLongest{1000};

  std::array<std::atomic<uint64_t>, 61> recent_ = {};
  std::atomic<uint64_t> lastEvent_ = 0;
  std::atomic<Clock::time_point> lastEnd_ = Clock::time_point();
  std::atomic<Wait> lastWait_ = Wait::zero();
};

}  // namespace ilium::cal
