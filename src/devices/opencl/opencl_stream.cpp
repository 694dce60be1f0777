// A command passes two stages. A CommandQueue hands it to the driver in order, or runs it on the
// host once all before it have ended; then its event is polled. User events and callbacks could do
// both, but drivers are least reliable there, and some spin in clWaitForEvents.
#include "devices/opencl/opencl_stream.h"

#include <deque>
#include "devices/command_queue.h"
#include "devices/opencl/built_kernel.h"
#include "devices/opencl/copying.h"
#include "devices/opencl/launch_timing.h"
#include "devices/polling.h"

namespace ilium::devices::opencl {
namespace {

using Clock = std::chrono::steady_clock;
using Holdings = std::vector<std::shared_ptr<const void>>;

/// The commands that the driver has been given, until they end.
class InFlight {
 public:
  explicit InFlight(const Session& session) : session_(session) {}

  void add(Ticket ticket, Owned<cl_event> event, Holdings holdings) {
    const std::lock_guard lock(mutex_);
    entries_.push_back({ticket, std::move(event), std::move(holdings), Clock::now()});
  }

  bool wait(Ticket ticket, Timeout timeout) {
    const auto start = Clock::now();
    while (const auto since = oldestRunning(ticket)) {
      const auto now = Clock::now();
      if (now - start >= timeout) return false;
      pauseBetweenPolls(now - *since, timeout - (now - start));
    }
    return true;
  }

  /// The last that was seen to end.
  Ticket ended() const { return ended_; }

  std::optional<Error> takeFailure(Ticket ticket) {
    const std::lock_guard lock(mutex_);
    if (failures_.empty() || failures_.front().first > ticket) return std::nullopt;
    Error failure = failures_.front().second;
    failures_.pop_front();
    return failure;
  }

 private:
  struct Entry {
    Ticket ticket;
    Owned<cl_event> event;
    Holdings holdings;
    Clock::time_point queued;
  };

  bool hasEnded(const Entry& entry) {
    try {
      const cl_int status = stateOf(session_.api(), entry.event.get());
      if (status > CL_COMPLETE) return false;
      check(status, "finish work on the OpenCL device");
    } catch (const Error& error) {
      failures_.emplace_back(entry.ticket, explained(error, Clock::now() - entry.queued));
    }
    return true;
  }

  /// OpenCL has no error for a watchdog, and drivers give whichever they like.
  Error explained(const Error& error, Clock::duration age) const {
    constexpr std::chrono::seconds kShortestWatchdog(1);
    if (!session_.candidate().isGpu() || age < kShortestWatchdog) return error;
    return {error.kind(),
            fmt::format("{}; a display watchdog may have ended a launch that ran for too long",
                        error.what())};
  }

  /// Drops the commands up to `ticket` that have ended. If one has not, tells when it was queued.
  std::optional<Clock::time_point> oldestRunning(Ticket ticket) {
    const std::lock_guard lock(mutex_);
    for (; !entries_.empty() && entries_.front().ticket <= ticket; entries_.pop_front()) {
      if (!hasEnded(entries_.front())) return entries_.front().queued;
    }
    ended_ = std::max(ended_.load(), ticket);
    return std::nullopt;
  }

  const Session& session_;
  std::mutex mutex_;
  std::deque<Entry> entries_;
  std::atomic<Ticket> ended_ = 0;
  std::deque<std::pair<Ticket, Error>> failures_;
};

class OpenClStream final : public DriverStream {
 public:
  explicit OpenClStream(std::shared_ptr<Session> session)
      : session_(std::move(session)), queue_(*session_), inFlight_(*session_) {}

  ~OpenClStream() override {
    commandQueue_->flush();
    commandQueue_.reset();
    inFlight_.wait(started_, kForever);
  }

  Ticket launch(std::shared_ptr<const Kernel> kernel, Launch launch) override {
    Holdings holdings = {kernel, launch.hostCopies};
    for (const Binding& binding : launch.bindings) holdings.push_back(binding.memory);
    const auto& code = static_cast<const BuiltKernel&>(*kernel);
    const bool isWatched = code.timeLimitOf(launch) || code.isNewShape(launch);
    return onDevice(!isWatched, std::move(holdings),
                    [this, &code, isWatched, launch = std::move(launch)](cl_event* event) mutable {
                      isWatched ? launchAndWatch(code, launch, event)
                                : enqueue(code, launch, event);
                    });
  }

  // A driver may block whoever queues a copy to or from the host, so the worker does that.
  Ticket copy(Transfer transfer) override {
    const bool fromHost = transfer.from.memory->host() != nullptr;
    const bool toHost = transfer.to.memory->host() != nullptr;
    if (fromHost && toHost) return call([transfer] { copyOnHost(transfer); });
    return onDevice(!fromHost && !toHost, {transfer.from.memory, transfer.to.memory},
                    [this, transfer, fromHost, toHost](cl_event* event) {
                      // A driver may read the host's bytes at once, ahead of earlier commands.
                      if (fromHost) inFlight_.wait(lastDownload_, kForever);
                      if (toHost) lastDownload_ = started_;
                      enqueueCopy(*session_, queue_.get(), transfer, event);
                    });
  }

  Ticket clear(std::shared_ptr<Memory> memory) override {
    return onDevice(true, {memory}, [this, memory](cl_event* event) {
      static constexpr std::byte kZeros[16] = {};
      const size_t pattern = size_t{1} << std::countr_zero(memory->bytes() | sizeof(kZeros));
      check(session_->api().clEnqueueFillBuffer(queue_.get(), session_->bufferOf(*memory), kZeros,
                                                pattern, 0, memory->bytes(), 0, nullptr, event),
            "clear memory on the OpenCL device");
    });
  }

  Ticket call(std::function<void()> function) override {
    return add(false, [this, function = std::move(function)] {
      inFlight_.wait(started_, kForever);
      function();
    });
  }

  void follow(const std::shared_ptr<Stream>& other, Ticket ticket) override {
    if (!other->wait(ticket, Timeout::zero()))
      add(false, [other, ticket] { other->wait(ticket, kForever); });
  }

  void flush() override {
    if (!isForkedChild()) commandQueue_->flush();
  }

  bool wait(Ticket ticket, Timeout timeout) override {
    if (isForkedChild()) return true;
    const auto start = Clock::now();
    if (!commandQueue_->wait(ticket, timeout)) return false;
    return inFlight_.wait(ticket, timeout - (Clock::now() - start));
  }

  void finishStarted() override {
    if (!isForkedChild()) inFlight_.wait(started_, kForever);
  }

  std::optional<Error> takeFailure(Ticket ticket) override {
    if (isForkedChild()) {
      if (ticket <= reportedInChild_ || ticket <= inFlight_.ended()) return std::nullopt;
      reportedInChild_ = ticket;
      return Error(ErrorKind::System, "the work was still queued when the process forked");
    }
    auto failure = commandQueue_->takeFailure(ticket);
    return failure ? failure : inFlight_.takeFailure(ticket);
  }

 private:
  Ticket add(bool brief, std::function<void()> run) {
    session_->api();  // Throws in the child of a fork.
    return commandQueue_->add({[this, run = std::move(run)] {
                                 ++started_;
                                 run();
                               },
                               brief});
  }

  Ticket onDevice(bool brief, Holdings holdings, std::function<void(cl_event*)> steps) {
    return add(brief, [this, holdings = std::move(holdings), steps = std::move(steps)]() mutable {
      const Api& api = session_->api();
      cl_event event = nullptr;
      try {
        steps(&event);
      } catch (...) {
        api.clFinish(queue_.get());  // The steps that were queued still use the holdings.
        if (event != nullptr) api.clReleaseEvent(event);
        throw;
      }
      inFlight_.add(started_, {event, api.clReleaseEvent}, std::move(holdings));
      check(api.clFlush(queue_.get()), "start work on the OpenCL device");
      // For the sake of clients that never wait.
      constexpr Ticket kCollectStep = 64;
      if (started_ % kCollectStep == 0) inFlight_.wait(started_, Timeout::zero());
    });
  }

  void enqueue(const BuiltKernel& code, Launch& launch, cl_event* event) {
    uploadConstants(code, launch);
    code.enqueue(queue_.get(), launch, scratchOf(code.scratchBytes(launch)), event);
  }

  /// Stays with a launch for as long as the driver may be compiling it, or a time limit may end it.
  /// It starts on an empty queue, so that an exit never waits for earlier kernels.
  void launchAndWatch(const BuiltKernel& code, Launch& launch, cl_event* event) {
    inFlight_.wait(started_ - 1, kForever);
    if (const auto limit = code.timeLimitOf(launch)) {
      status_.emplace(*session_, *limit);
      launch.bindings.push_back({.memory = status_->buffer()});
    } else {
      status_.reset();
    }
    auto permit = code.isNewShape(launch) ? session_->permitToCompile() : nullptr;
    enqueue(code, launch, event);
    check(session_->api().clFlush(queue_.get()), "start work on the OpenCL device");
    watch(*event, std::move(permit));
    code.noteCompiled(launch);
    if (!status_ || stateOf(session_->api(), *event) != CL_COMPLETE) return;
    if (const auto failure = status_->failure(queue_.get(), launch)) throw Error(*failure);
  }

  void watch(cl_event event, std::shared_ptr<BackgroundPermit> permit) {
    // Another stream's endless kernel may keep this one from ever starting.
    constexpr std::chrono::seconds kLongestExitDelay(20);
    const auto start = Clock::now();
    auto lastUnwanted = start;
    while (permit || status_) {
      const cl_int state = stateOf(session_->api(), event);
      if (state <= CL_COMPLETE) return;
      const auto now = Clock::now();
      if (!BackgroundPermit::isWantedBack()) lastUnwanted = now;
      if (state == CL_RUNNING || now - lastUnwanted > kLongestExitDelay) permit.reset();
      if (status_) status_->stopIfOverdue();
      pauseBetweenPolls(now - start, kForever);
    }
  }

  /// Launches in one queue take turns, so the same few buffers serve the constants of them all.
  void uploadConstants(const BuiltKernel& code, Launch& launch) {
    size_t used = 0;
    for (size_t slot = 0; slot < launch.bindings.size(); ++slot) {
      Binding& binding = launch.bindings[slot];
      if (binding.hostCopy.empty() || !code.needsBuffer(slot)) continue;
      if (used == constantBuffers_.size())
        constantBuffers_.push_back(session_->allocate(kMaxConstantBytes));
      binding.memory = constantBuffers_[used++];
      binding.offset = 0;
      check(session_->api().clEnqueueWriteBuffer(queue_.get(), session_->bufferOf(*binding.memory),
                                                 CL_FALSE, 0, binding.hostCopy.size(),
                                                 binding.hostCopy.data(), 0, nullptr, nullptr),
            "copy constants to the OpenCL device");
    }
  }

  /// Likewise one buffer serves for their threads' arrays. The driver keeps a smaller one alive
  /// until the launches that use it have ended.
  cl_mem scratchOf(uint64_t bytes) {
    if (bytes == 0) return nullptr;
    if (!scratch_ || scratch_->bytes() < bytes) {
      scratch_.reset();
      try {
        scratch_ = session_->allocate(bytes);
      } catch (const Error& error) {
        fail(error.kind(), "no room for the private arrays of the kernel's threads: {}",
             error.what());
      }
    }
    return session_->bufferOf(*scratch_);
  }

  std::shared_ptr<Session> session_;
  QueueLease queue_;
  InFlight inFlight_;
  std::atomic<Ticket> started_ = 0;
  Ticket reportedInChild_ = 0;
  // Only the command that the line is running touches these four.
  Ticket lastDownload_ = 0;
  std::vector<std::shared_ptr<Memory>> constantBuffers_;
  std::shared_ptr<Memory> scratch_;
  std::optional<LaunchStatus> status_;
  std::unique_ptr<CommandQueue> commandQueue_ = std::make_unique<CommandQueue>(nullptr);
};

}  // namespace

std::shared_ptr<DriverStream> makeStream(std::shared_ptr<Session> session) {
  // The child of a fork leaves it alone: its worker is gone, perhaps in the middle of a change.
  return {new OpenClStream(std::move(session)), [](const OpenClStream* stream) {
            if (!isForkedChild()) delete stream;
          }};
}

}  // namespace ilium::devices::opencl
