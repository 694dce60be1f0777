#pragma once

#include <algorithm>
#include <thread>

#include "devices/device.h"

namespace ilium::devices {

/// The pause between two looks at work that has been awaited for `waited`. A waiter spins at first,
/// and then naps for a small share of that time. So a wait never ends more than a few percent late,
/// and a long one burns no core.
inline void pauseBetweenPolls(Timeout waited, Timeout left) {
  constexpr Timeout kSpinTime = std::chrono::milliseconds(2);
  constexpr Timeout kLongestNap = std::chrono::milliseconds(2);
  constexpr int kNapDivisor = 64;
  // A system call would make a tiny launch late by a good part of its length.
  constexpr Timeout kTightSpinTime = std::chrono::microseconds(30);
  if (waited < kTightSpinTime) return;
  if (waited > kSpinTime) {
    std::this_thread::sleep_for(std::min({waited / kNapDivisor, kLongestNap, left}));
  } else {
    std::this_thread::yield();  // The device may be this very processor.
  }
}

}  // namespace ilium::devices
