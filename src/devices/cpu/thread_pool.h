#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <vector>

#include "platform/thread.h"

namespace ilium::devices {

/// Threads that help whoever asks. They start at the first call that can use them, and sleep when
/// there has been no work for a moment.
class ThreadPool {
 public:
  /// `threads` counts the caller too.
  explicit ThreadPool(unsigned threads) : threads_(threads) {}
  ~ThreadPool();

  unsigned threads() const { return threads_; }

  /// Calls `work` here, and at the same time on up to `helpers` threads that are free before that
  /// call returns. So `work` takes tasks from a shared counter until none is left. Returns when
  /// every call has, and passes on an exception from any.
  void share(size_t helpers, const std::function<void()>& work);

 private:
  struct Job {
    const std::function<void()>& work;
    size_t wanted;
    std::atomic<size_t> running = 0;
    std::exception_ptr failure;
  };

  void help();
  void call(Job& job);

  const unsigned threads_;
  std::mutex mutex_;
  std::condition_variable workArrived_, helperLeft_;
  std::deque<Job*> jobs_;  ///< Those that want more help.
  std::atomic<bool> hasJobs_ = false;
  bool stopping_ = false;
  std::vector<Thread> helpers_;
};

}  // namespace ilium::devices
