#include "runtime/queue.h"

#include "support/log.h"

namespace ilium::runtime {
namespace {

/// A client that never waits is held back here, so that its queue cannot fill memory.
constexpr Event kMaxBacklog = 2048;
constexpr Event kBacklogStep = 256;
constexpr size_t kMaxUnreportedFailures = 256;

}  // namespace

Queue::~Queue() {
  streams_.wait(streams_.queued(), devices::kForever);
  ignoringFailure([this] { retire(issued_, devices::kForever); });  // It logs what failed.
}

Event Queue::issue() {
  const std::lock_guard lock(mutex_);
  pending_.push_back(streams_.queued());
  return ++issued_;
}

void Queue::limitBacklog(Event latest) {
  if (latest % kBacklogStep == 0 && latest > kMaxBacklog) {
    retire(latest - kMaxBacklog, devices::kForever);
  }
}

bool Queue::retire(Event event, devices::Timeout timeout) {
  std::unique_lock lock(mutex_);
  if (event <= retired_) return true;
  const Streams::Tickets tickets = pending_[event - retired_ - 1];
  lock.unlock();
  if (!streams_.wait(tickets, timeout)) return false;
  lock.lock();
  for (; retired_ < event; pending_.pop_front()) {
    ++retired_;
    while (auto failure = streams_.takeFailure(pending_.front())) {
      log(LogLevel::Error, "event {} on {} failed: {}", retired_, streams_.device()->info().name,
          failure->what());
      const bool isNew = failures_.empty() || failures_.back().first != retired_;
      if (isNew && failures_.size() < kMaxUnreportedFailures) {
        failures_.emplace_back(retired_, *failure);
      }
    }
  }
  return true;
}

bool Queue::wait(Event event, devices::Timeout timeout) {
  if (event > issued_) {
    fail(ErrorKind::InvalidArgument, "event {} has not been issued; the last is {}", event,
         issued_.load());
  }
  if (!retire(event, timeout)) return false;
  const std::lock_guard lock(mutex_);
  if (failures_.empty() || failures_.front().first > event) return true;
  // One report covers all: a client that asks about a later event must still hear of the failure.
  const Error first = failures_.front().second;
  std::erase_if(failures_, [&](const auto& failure) { return failure.first <= event; });
  throw Error(first);
}

}  // namespace ilium::runtime
