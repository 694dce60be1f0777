#include "platform/sampling.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <mutex>
#include <system_error>

#include "support/error.h"

namespace ilium {
namespace {

void takeSample(int /*signal*/, siginfo_t* info, void* context) {
  if (info->si_code != SI_TIMER) return;
  const mcontext_t& registers = static_cast<ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
  const auto next = static_cast<uintptr_t>(registers.gregs[REG_RIP]);
#else
  const uintptr_t next = registers.pc;
#endif
  // An interrupt waits for a slow instruction to end, so the time belongs to the one before.
  auto& [begin, counts] = *static_cast<CodeHistogram*>(info->si_value.sival_ptr);
  counts[std::min(next - 1 - begin, counts.size() - 1)].fetch_add(1, std::memory_order_relaxed);
}

timespec timespecOf(std::chrono::nanoseconds time) {
  return {time / std::chrono::seconds(1), (time % std::chrono::seconds(1)).count()};
}

}  // namespace

/// Holds the handler in place for as long as any of these exists.
class BorrowedSignal {
 public:
  BorrowedSignal() {
    const std::lock_guard lock(mutex_);
    if (users_ == 0) install();
    ++users_;
  }

  ~BorrowedSignal() {
    const std::lock_guard lock(mutex_);
    if (--users_ == 0) signal(number_, SIG_DFL);
  }

  static int number() { return number_; }

 private:
  static void install() {
    constexpr int kKeptByEmulators = 4;  // Valgrind and qemu take the last few.
    for (number_ = SIGRTMAX - kKeptByEmulators; number_ >= SIGRTMIN; --number_) {
      struct sigaction action = {};
      if (sigaction(number_, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
      action.sa_sigaction = takeSample;
      action.sa_flags = SA_SIGINFO | SA_RESTART;
      if (sigaction(number_, &action, nullptr) == 0) return;
    }
    fail(ErrorKind::System, "cannot sample a kernel: the process uses every real-time signal");
  }

  static inline std::mutex mutex_;
  static inline unsigned users_ = 0;
  static inline int number_ = 0;
};

struct ThreadSampler::State {
  BorrowedSignal borrowed;
  timer_t timer = {};
  sigset_t only = {}, formerMask = {};
};

// A thread's own CPU clock would only tick with the scheduler, which is too seldom.
ThreadSampler::ThreadSampler(CodeHistogram& histogram, std::chrono::nanoseconds period)
    : state_(std::make_unique<State>()) {
  sigevent event = {};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = BorrowedSignal::number();
  event.sigev_value.sival_ptr = &histogram;
  event._sigev_un._tid = static_cast<pid_t>(syscall(SYS_gettid));
  if (timer_create(CLOCK_MONOTONIC, &event, &state_->timer) != 0) {
    fail(ErrorKind::System, "cannot sample a kernel: {}", std::generic_category().message(errno));
  }
  sigemptyset(&state_->only);
  sigaddset(&state_->only, BorrowedSignal::number());
  pthread_sigmask(SIG_UNBLOCK, &state_->only, &state_->formerMask);
  // The phase varies, so that launches shorter than the period get their share.
  const auto phase = std::chrono::steady_clock::now().time_since_epoch() % period;
  const itimerspec schedule = {timespecOf(period), timespecOf(period - phase)};
  timer_settime(state_->timer, 0, &schedule, nullptr);
}

ThreadSampler::~ThreadSampler() {
  pthread_sigmask(SIG_BLOCK, &state_->only, nullptr);
  timer_delete(state_->timer);
  const timespec noWait = {};
  sigtimedwait(&state_->only, nullptr, &noWait);  // One may be pending.
  pthread_sigmask(SIG_SETMASK, &state_->formerMask, nullptr);
}

void announceCode(std::span<const CodeSymbol> symbols) {
  std::string text;
  for (const auto& [begin, end, name] : symbols)
    text += fmt::format("{:x} {:x} {}\n", begin, end - begin, name);

  // Others can foresee this name, so the file must be a plain one of this user's.
  const std::string path = fmt::format("/tmp/perf-{}.map", getpid());
  const int file =
      open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
  struct stat status = {};
  const bool isWritten = file >= 0 && fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
                         status.st_uid == geteuid() && status.st_nlink == 1 &&
                         write(file, text.data(), text.size()) == std::ssize(text);
  if (file >= 0) close(file);
  if (!isWritten) fail(ErrorKind::System, "cannot write {}", path);
}

}  // namespace ilium
