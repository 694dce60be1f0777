#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "runtime/context.h"
#include "runtime/streams.h"

namespace ilium::runtime {

/// Numbers a context's work, and keeps track of how much of it is done and what has failed.
class Queue {
 public:
  Queue(std::shared_ptr<devices::Device> device, void* adopted)
      : streams_(std::move(device), adopted) {}
  ~Queue();

  /// Lets `fill` queue commands as one event, and starts them. Calls take turns.
  template <typename Fill>
  Event submit(const Fill& fill) {
    Event event = 0;
    try {
      const std::lock_guard lock(submitting_);
      fill(streams_);
      event = issue();
    } catch (...) {
      streams_.flush();  // Others may already be waiting for what was queued before the failure.
      throw;
    }
    streams_.flush();
    limitBacklog(event);
    return event;
  }

  /// As Context::wait.
  bool wait(Event event, devices::Timeout timeout);

  Event lastEvent() const { return issued_; }

  /// The running meters. Only for use in `fill`.
  std::vector<std::shared_ptr<BusyMeter>>& meters() { return meters_; }

 private:
  Event issue();
  void limitBacklog(Event latest);
  bool retire(Event event, devices::Timeout timeout);

  std::mutex submitting_;
  Streams streams_;
  std::vector<std::shared_ptr<BusyMeter>> meters_;

  std::mutex mutex_;
  std::atomic<Event> issued_ = 0;
  Event retired_ = 0;
  std::deque<Streams::Tickets> pending_;  ///< For each event after `retired_`.
  std::deque<std::pair<Event, Error>> failures_;
};

}  // namespace ilium::runtime
