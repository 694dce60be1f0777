// Finds the accesses to one place whose order the language leaves open.
//
// Groups run one after another, and each wavefront runs until its next barrier. So one clock orders
// everything, and two earlier accesses of each kind are enough to remember.
#pragma once

#include <optional>
#include <set>
#include <utility>

#include "devices/reference/shadow.h"
#include "il/opcodes.h"

namespace ilium::devices::reference {

/// Counts the instructions that the launch's wavefronts have run, from 1.
using Time = uint64_t;

struct Access {
  Time time = 0;        ///< 0 if there has been none.
  uint32_t thread = 0;  ///< Its place in the launch.
  uint32_t step = 0;
};

/// An access, and what is sure to have happened before it.
struct Viewpoint {
  Access access;
  bool local = false;  ///< The memory is LDS, which each group has afresh.
  Time groupStart = 0;
  Time lastBarrier = 0;
  Time lastMeeting = 0;  ///< Of the wavefront.
  uint32_t wavefrontBegin = 0;
  uint32_t wavefrontSize = 0;
};

struct Conflict {
  /// Another order would give another value: the one read, or else the one left in memory.
  bool changesValue = false;
  /// An access of another wavefront that makes this one a fault.
  std::optional<Access> race;
  bool raceIsWrite = true;
};

/// The places, each with the barrier after which it happens or else 0, where a write competes with
/// a read that the interpreter happens to run first. Only a second run can mark such a read.
using Hindsight = std::set<std::pair<uintptr_t, Time>>;

class RaceDetector {
 public:
  /// `hindsight` may be null; otherwise it is consulted and added to.
  explicit RaceDetector(Hindsight* hindsight) : hindsight_(hindsight) {}

  // Each records an access to `place`, and adds what it finds to `conflict`.
  void read(uintptr_t place, const Viewpoint& now, Conflict& conflict);
  void write(uintptr_t place, const Viewpoint& now, bool sameValue, Conflict& conflict);
  void update(uintptr_t place, const Viewpoint& now, il::AtomicOp op, Conflict& conflict);

  bool hasCompetingWrite(uintptr_t place, const Viewpoint& now) const;

  /// Whether the value that `place` holds at this moment depends on the order of threads.
  bool isContested(uintptr_t place, const Viewpoint& now) const;

 private:
  struct History {
    Access last;
    Access other;  ///< One that races with `last`, or else the latest of another thread.
  };
  struct Updates {
    History history;
    il::AtomicOp op = il::AtomicOp::None;
    bool mixed = false;
  };

  static void record(History& history, const Viewpoint& now);
  /// Whether the history has an access that may also come after `now`. Notes it if it is a race.
  static bool competes(const History& history, const Viewpoint& now, std::optional<Access>& race);
  /// Likewise, for accesses that have seen the value which `now` replaces.
  bool overtakes(uintptr_t place, const History& history, const Viewpoint& now,
                 std::optional<Access>& race);
  void overtakeReads(uintptr_t place, const Viewpoint& now, Conflict& conflict);

  Hindsight* hindsight_;
  Shadow<History> reads_, writes_;
  Shadow<Updates> updates_;
};

}  // namespace ilium::devices::reference
