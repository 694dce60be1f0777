#include "devices/time_limit.h"

#include <future>

#include "platform/thread.h"

namespace ilium::devices {

Error overdueError(std::chrono::milliseconds limit) {
  return {
      ErrorKind::System,
      fmt::format("the launch was stopped after the {} s that ILIUM_TIMEOUT allows; its outputs "
                  "may be partly written",
                  std::chrono::duration<double>(limit).count())};
}

void runWithin(std::chrono::milliseconds limit, Launch launch,
               const std::function<void(const Launch&)>& run) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kRelayPeriod(20);  // For a stop that the context asks for.
  const auto deadline = Clock::now() + limit;
  const auto stop = std::make_shared<std::atomic<bool>>();
  const auto requested = std::exchange(launch.stop, stop);
  std::promise<void> end;
  const std::future<void> ended = end.get_future();
  bool overdue = false;
  std::exception_ptr failure;
  {
    const Thread watchdog("ilium-watchdog", [&] {
      while (ended.wait_until(std::min(deadline, Clock::now() + kRelayPeriod)) ==
             std::future_status::timeout) {
        overdue = Clock::now() >= deadline;
        if (!overdue && !(requested && *requested)) continue;
        *stop = true;
        return;
      }
    });
    try {
      run(launch);
    } catch (...) {
      failure = std::current_exception();
    }
    end.set_value();
  }
  if (overdue) throw overdueError(limit);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace ilium::devices
