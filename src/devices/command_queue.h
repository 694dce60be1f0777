#pragma once

#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>

#include "devices/device.h"
#include "platform/thread.h"

namespace ilium::devices {

/// The commands of one stream in one process. One thread at a time runs them: the worker, or a
/// caller of `flush` while they are brief.
class CommandQueue {
 public:
  struct Command {
    std::function<void()> run;
    bool brief = false;
  };

  /// In the child of a fork, takes over from `parent`, whose worker is gone. Otherwise that is
  /// null.
  explicit CommandQueue(const CommandQueue* parent) {
    if (parent == nullptr) return;
    ended_ = queued_ = parent->queued_;
    if (parent->ended_ == queued_) return;
    const Error lost(ErrorKind::System,
                     "the work was still queued when the process forked, and did not finish in the "
                     "child");
    failures_.push_back({.ticket = parent->ended_ + 1, .failure = std::make_exception_ptr(lost)});
    hasFailures_ = true;
  }
  CommandQueue& operator=(const CommandQueue&) = delete;

  ~CommandQueue() {
    wait(queued_, kForever);
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    workAvailable_.notify_one();
  }

  Ticket add(Command command) {
    const std::lock_guard lock(mutex_);
    if (!command.brief && !worker_) worker_.emplace("ilium-stream", [this] { work(); });
    commands_.push_back({std::move(command), queued_ + 1});
    return ++queued_;
  }

  void flush() {
    std::unique_lock lock(mutex_);
    // Without a worker every command is brief; with one, it takes what arrives meanwhile.
    for (const Ticket last = queued_; canRun() && commands_.front().command.brief;) {
      if (worker_ && ended_ >= last) break;
      runNext(lock);
    }
    if (!canRun()) return;
    lock.unlock();
    workAvailable_.notify_one();
  }

  bool wait(Ticket ticket, Timeout timeout) {
    const auto reached = [&] { return ended_ >= ticket; };
    if (reached() || timeout == Timeout::zero()) return reached();
    std::unique_lock lock(mutex_);
    if (timeout != kForever) return progress_.wait_for(lock, timeout, reached);
    progress_.wait(lock, reached);
    return true;
  }

  std::optional<Error> takeFailure(Ticket ticket) {
    if (!hasFailures_) return std::nullopt;
    const std::lock_guard lock(mutex_);
    if (failures_.empty() || failures_.front().ticket > ticket) return std::nullopt;
    try {
      std::rethrow_exception(failures_.front().failure);
    } catch (...) {
      Error failure = currentError();
      failures_.pop_front();
      hasFailures_ = !failures_.empty();
      return failure;
    }
  }

 private:
  /// Moves from the commands to the failures in place, since it may have failed for lack of memory.
  struct Entry {
    Command command;
    Ticket ticket = 0;
    std::exception_ptr failure;
  };

  bool canRun() const { return !running_ && !commands_.empty(); }

  void work() {
    std::unique_lock lock(mutex_);
    for (;;) {
      workAvailable_.wait(lock, [this] { return stopping_ || canRun(); });
      if (stopping_) return;
      runNext(lock);
    }
  }

  void runNext(std::unique_lock<std::mutex>& lock) {
    std::list<Entry> taken;
    taken.splice(taken.end(), commands_, commands_.begin());
    Entry& entry = taken.front();
    running_ = true;
    lock.unlock();
    try {
      entry.command.run();
    } catch (...) {
      entry.failure = std::current_exception();
    }
    entry.command = {};  // Whoever sees the command end may count on its memory being free.
    lock.lock();
    running_ = false;
    if (entry.failure) {
      failures_.splice(failures_.end(), taken);
      hasFailures_ = true;
    }
    ++ended_;
    progress_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable workAvailable_, progress_;
  std::list<Entry> commands_, failures_;
  Ticket queued_ = 0;
  std::atomic<Ticket> ended_ = 0;
  std::atomic<bool> hasFailures_ = false;
  bool running_ = false;
  bool stopping_ = false;
  std::optional<Thread> worker_;  // Last, so that it is joined first.
};

}  // namespace ilium::devices
