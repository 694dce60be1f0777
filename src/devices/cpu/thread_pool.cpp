#include "devices/cpu/thread_pool.h"

#include <algorithm>
#include <chrono>

#include "platform/processors.h"
#include "support/error.h"

namespace ilium::devices {
namespace {

using Clock = std::chrono::steady_clock;

/// Waking a sleeper takes tens of microseconds, so a thread spins for at least as long. The end of
/// a long job is more ragged, and a small part of its time is better spent than a round of waking.
template <typename Test>
void spinAfterWork(Clock::time_point workBegan, const Test& isOver) {
  using std::chrono::microseconds;
  const auto now = Clock::now();
  const auto deadline =
      now + std::clamp<Clock::duration>((now - workBegan) / 8, microseconds(50), microseconds(500));
  while (!isOver() && Clock::now() < deadline) relaxCore();
}

}  // namespace

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  workArrived_.notify_all();
  helpers_.clear();
}

void ThreadPool::call(Job& job) {
  try {
    job.work();
  } catch (...) {
    const std::lock_guard lock(mutex_);
    job.failure = std::current_exception();
  }
}

void ThreadPool::share(size_t helpers, const std::function<void()>& work) {
  Job job{work, std::min<size_t>(helpers, threads_ - 1)};
  if (job.wanted == 0) return work();

  std::unique_lock lock(mutex_);
  // Fewer helpers only make it slower.
  ignoringFailure([&] {
    helpers_.reserve(threads_);
    while (helpers_.size() < job.wanted) helpers_.emplace_back("ilium-worker", [this] { help(); });
  });
  jobs_.push_back(&job);
  hasJobs_ = true;
  lock.unlock();
  workArrived_.notify_all();

  const auto began = Clock::now();
  call(job);

  lock.lock();
  std::erase(jobs_, &job);
  hasJobs_ = !jobs_.empty();
  lock.unlock();
  const auto isDone = [&] { return job.running == 0; };
  spinAfterWork(began, isDone);
  lock.lock();
  helperLeft_.wait(lock, isDone);
  if (job.failure) std::rethrow_exception(job.failure);
}

void ThreadPool::help() {
  auto began = Clock::now();
  while (true) {
    spinAfterWork(began, [this] { return hasJobs_.load(); });
    std::unique_lock lock(mutex_);
    workArrived_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
    if (stopping_) return;
    Job& job = *jobs_.front();
    ++job.running;
    if (--job.wanted == 0) jobs_.pop_front();
    hasJobs_ = !jobs_.empty();
    lock.unlock();

    began = Clock::now();
    call(job);

    lock.lock();
    if (--job.running == 0) helperLeft_.notify_all();
  }
}

}  // namespace ilium::devices
