#include "cal/rt/poll_pacer.h"

#include <gmock/gmock.h>

#include <vector>

namespace ilium::cal {
namespace {

using testing::ElementsAre;

/// The microseconds that each poll waits, when the client spends `gap` of them between polls.
std::vector<int64_t> waitsOfPolls(std::initializer_list<uint64_t> events, int gap) {
  PollPacer pacer;
  PollPacer::Clock::time_point now;
  std::vector<int64_t> waits;
  for (const uint64_t event : events) {
    const PollPacer::Wait wait = pacer.beginPoll(event, now);
    waits.push_back(wait.count());
    pacer.endPoll(now + wait);
    now += wait + PollPacer::Wait(gap);
  }
  return waits;
}

TEST(PollPacer, WakesATightLoopLessAndLessUntilItsEventChanges) {
  EXPECT_THAT(waitsOfPolls({1, 1, 1, 1, 1, 1, 1, 2, 2}, 1),
              ElementsAre(0, 100, 200, 400, 800, 1000, 1000, 0, 100));
}

TEST(PollPacer, KeepsTheWaitShortForAClientWithOtherWork) {
  EXPECT_THAT(waitsOfPolls({1, 1, 1, 1}, 50), ElementsAre(0, 100, 100, 100));
}

TEST(PollPacer, KeepsTheWaitShortForAClientThatWatchesSeveralEvents) {
  EXPECT_THAT(waitsOfPolls({1, 2, 1, 2, 1, 2}, 1), ElementsAre(0, 0, 100, 100, 100, 100));
}

}  // namespace
}  // namespace ilium::cal
