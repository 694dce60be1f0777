#include "devices/reference/vector_clock.h"

#include <algorithm>
#include <functional>
#include <iterator>

namespace ilium::devices::reference {

VectorClock::VectorClock(ThreadRange threads, Time time)
    : state_(std::make_shared<State>(State{0, {{threads, time}}})) {}

bool VectorClock::covers(uint32_t thread, Time time) const {
  if (!state_) return false;
  return time <= state_->floor || std::ranges::any_of(state_->entries, [&](const Entry& entry) {
           return entry.threads.contains(thread) && time <= entry.time;
         });
}

void VectorClock::join(const VectorClock& other) {
  if (!state_) state_ = other.state_;
  if (!other.state_ || isCopyOf(other)) return;

  State joined = {std::max(state_->floor, other.state_->floor)};
  std::vector<Entry>& entries = joined.entries;
  entries.reserve(state_->entries.size() + other.state_->entries.size());
  std::ranges::merge(state_->entries, other.state_->entries, std::back_inserter(entries),
                     [](const Entry& a, const Entry& b) {
                       return a.threads != b.threads ? a.threads < b.threads : a.time > b.time;
                     });
  entries.erase(std::ranges::unique(entries, {}, &Entry::threads).begin(), entries.end());
  if (entries.size() > kMaxEntries) {
    std::vector<Entry> byAge = entries;
    std::ranges::nth_element(byAge, byAge.begin() + kMaxEntries, std::greater{}, &Entry::time);
    joined.floor = std::max(joined.floor, byAge[kMaxEntries].time);
  }
  std::erase_if(entries, [&](const Entry& entry) { return entry.time <= joined.floor; });

  // Copying leaves the spare capacity behind.
  if (joined != *state_) {
    state_ = joined == *other.state_ ? other.state_ : std::make_shared<State>(joined);
  }
}

}  // namespace ilium::devices::reference
