// Carries vector clocks from the thread that writes a lock or a flag to the one that finds it so.
#pragma once

#include "devices/reference/races.h"

namespace ilium::devices::reference {

class Releases {
 public:
  /// Leaves at `place` all that happened before the access. A store replaces what was there, and an
  /// atomic adds to it, so that the last to arrive at a counter learns of all the others.
  void release(uintptr_t place, const Viewpoint& now) {
    if (latest_.time != now.access.time || latest_.wavefront != now.wavefront ||
        !latestAcquired_.isCopyOf(now.acquired)) {
      latest_ = {VectorClock(now.wavefront, now.access.time), now.wavefront, now.access.time};
      if (now.group != now.wavefront) latest_.clock.join({now.group, now.lastBarrier});
      latest_.clock.join(latestAcquired_ = now.acquired);
    }
    Release& left = places_[place];
    if (left.time == latest_.time && left.wavefront == latest_.wavefront) return;
    const VectorClock before = now.access.stores ? VectorClock{} : clockAt(place, now);
    left = latest_;
    left.clock.join(before);
  }

  /// What an access to `place` can acquire.
  VectorClock clockAt(uintptr_t place, const Viewpoint& now) const {
    const Release left = places_.get(place);
    const bool stale = now.local && !now.group.contains(left.wavefront.first);
    return stale ? VectorClock{} : left.clock;
  }

 private:
  struct Release {
    VectorClock clock;
    ThreadRange wavefront;
    Time time = 0;
  };

  Shadow<Release> places_;
  // The threads of one instruction mostly release the same clock, which is made once.
  Release latest_;
  VectorClock latestAcquired_;
};

}  // namespace ilium::devices::reference
