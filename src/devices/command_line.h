#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "devices/device.h"
#include "support/fork.h"
#include "support/thread.h"

namespace ilium::devices {

/// The commands of one stream in one process. One thread at a time runs them: the worker, or a
/// caller of `flush` while they are brief.
class CommandLine {
 public:
  struct Command {
    std::function<void()> run;
    bool brief = false;
  };

  CommandLine() = default;

  /// Takes over, in the child of a fork, from a line whose worker is gone.
  explicit CommandLine(const CommandLine& parent)
      : queued_(parent.queued_), ended_(parent.queued_) {
    if (parent.ended_ == queued_) return;
    failures_.emplace_back(parent.ended_ + 1,
                           Error(ErrorKind::System,
                                 "the work was still queued when the process forked, and did not "
                                 "finish in the child"));
    hasFailures_ = true;
  }
  CommandLine& operator=(const CommandLine&) = delete;

  ~CommandLine() {
    wait(queued_, kForever);
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    workAvailable_.notify_one();
  }

  bool isOfThisProcess() const { return generation_ == forkGeneration(); }

  Ticket add(Command command) {
    const std::lock_guard lock(mutex_);
    if (!command.brief && !worker_) worker_.emplace("ilium-stream", [this] { work(); });
    commands_.push_back(std::move(command));
    return ++queued_;
  }

  void flush() {
    std::unique_lock lock(mutex_);
    // Without a worker every command is brief; with one, it takes what arrives meanwhile.
    for (const Ticket last = queued_; canRun() && commands_.front().brief;) {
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
    if (failures_.empty() || failures_.front().first > ticket) return std::nullopt;
    Error failure = failures_.front().second;
    failures_.pop_front();
    hasFailures_ = !failures_.empty();
    return failure;
  }

 private:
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
    std::function<void()> run = std::move(commands_.front().run);
    commands_.pop_front();
    running_ = true;
    lock.unlock();
    std::optional<Error> failure;
    try {
      run();
    } catch (...) {
      failure = currentError();
    }
    run = nullptr;  // Whoever sees the command end may count on its memory being free.
    lock.lock();
    running_ = false;
    if (failure) {
      failures_.emplace_back(ended_ + 1, *failure);
      hasFailures_ = true;
    }
    ++ended_;
    progress_.notify_all();
  }

  const uint32_t generation_ = forkGeneration();
  std::mutex mutex_;
  std::condition_variable workAvailable_, progress_;
  std::deque<Command> commands_;
  std::deque<std::pair<Ticket, Error>> failures_;
  Ticket queued_ = 0;
  std::atomic<Ticket> ended_ = 0;
  std::atomic<bool> hasFailures_ = false;
  bool running_ = false;
  bool stopping_ = false;
  std::optional<Thread> worker_;  // Last, so that it is joined first.
};

}  // namespace ilium::devices
