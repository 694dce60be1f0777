// The accesses of other threads that are sure to have happened, because a lock, a flag or another
// atomic has passed the news on.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <vector>

namespace ilium::devices::reference {

/// Counts the instructions that the launch's wavefronts have run, from 1.
using Time = uint64_t;

/// Consecutive threads, by their places in the launch.
struct ThreadRange {
  uint32_t first = 0;
  uint32_t count = 0;

  bool contains(uint32_t thread) const { return thread - first < count; }
  auto operator<=>(const ThreadRange&) const = default;
};

/// An immutable value, and cheap to copy. To stay small in a launch of any size, it keeps only its
/// latest entries and takes all that is older to have happened. So it may cover too much, which
/// can hide a race but never invents one.
class VectorClock {
 public:
  VectorClock() = default;
  /// Covers what `threads` did up to and at `time`.
  VectorClock(ThreadRange threads, Time time);

  bool covers(uint32_t thread, Time time) const;
  void join(const VectorClock& other);
  /// True only of copies, which makes it quick.
  bool isCopyOf(const VectorClock& other) const { return state_ == other.state_; }

 private:
  static constexpr size_t kMaxEntries = 64;

  struct Entry {
    ThreadRange threads;
    Time time = 0;
    bool operator==(const Entry&) const = default;
  };
  struct State {
    Time floor = 0;              ///< Covered for all threads.
    std::vector<Entry> entries;  ///< Sorted by their threads.
    bool operator==(const State&) const = default;
  };

  std::shared_ptr<const State> state_;
};

}  // namespace ilium::devices::reference
