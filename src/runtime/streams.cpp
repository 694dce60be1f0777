#include "runtime/streams.h"

namespace ilium::runtime {
namespace {

/// A smaller copy ends sooner than two streams can hand over, so it goes with the kernels.
constexpr uint64_t kOverlappedCopyBytes = uint64_t{256} << 10;

}  // namespace

Streams::Streams(std::shared_ptr<devices::Device> device, void* adopted)
    : device_(std::move(device)) {
  streams_.resize(device_->info().discrete ? kCount : 1);
  if (adopted != nullptr) streams_[Compute] = device_->adoptStream(adopted);
  for (auto& stream : streams_) {
    if (!stream) stream = device_->createStream();
  }
}

template <typename Command>
void Streams::submit(Engine engine, std::span<const Use> uses, const Command& command) {
  const auto& stream = streams_[engine];
  orderAfterConflicts(stream, uses);
  queued_[engine] = command(*stream);
  try {
    recordUses(uses, {stream, queued_[engine]});
  } catch (...) {
    // Nothing would know to wait for this command.
    flush();
    stream->wait(queued_[engine], devices::kForever);
    throw;
  }
}

void Streams::launch(std::shared_ptr<const devices::Kernel> kernel, devices::Launch launch,
                     std::span<const Use> uses, const std::function<void()>& beforeKernel) {
  submit(Compute, uses, [&](devices::Stream& stream) {
    if (beforeKernel) stream.call(beforeKernel);
    return stream.launch(std::move(kernel), std::move(launch));
  });
}

void Streams::copy(const Block& from, const Region& source, const Block& to, const Region& target) {
  Engine engine = Compute;
  if (streams_.size() == kCount && source.bytes() >= kOverlappedCopyBytes) {
    if (from.memory->host() != nullptr) engine = Upload;
    if (to.memory->host() != nullptr) engine = Download;
  }
  const Use uses[] = {{&from, false}, {&to, true}};
  submit(engine, uses, [&](devices::Stream& stream) {
    return stream.copy(devices::Transfer{{from.memory, source.offset, source.pitchBytes},
                                         {to.memory, target.offset, target.pitchBytes},
                                         source.rowBytes,
                                         source.rows}
                           .simplified());
  });
}

void Streams::clear(const Block& block) {
  const Use uses[] = {{&block, true}};
  submit(Compute, uses, [&](devices::Stream& stream) { return stream.clear(block.memory); });
}

void Streams::call(std::function<void()> function) {
  queued_[Compute] = streams_[Compute]->call(std::move(function));
}

void Streams::flush() const {
  for (const auto& stream : streams_) stream->flush();
}

bool Streams::wait(const Tickets& tickets, devices::Timeout timeout) const {
  using Clock = std::chrono::steady_clock;
  const bool timed = timeout != devices::kForever && timeout != devices::Timeout::zero();
  const auto deadline = timed ? Clock::now() + timeout : Clock::time_point();
  for (size_t engine = 0; engine < streams_.size(); ++engine) {
    if (!streams_[engine]->wait(tickets[engine], timeout)) return false;
    if (timed) timeout = std::max(devices::Timeout(deadline - Clock::now()), {});
  }
  return true;
}

std::optional<Error> Streams::takeFailure(const Tickets& tickets) const {
  for (size_t engine = 0; engine < streams_.size(); ++engine) {
    if (auto failure = streams_[engine]->takeFailure(tickets[engine])) return failure;
  }
  return std::nullopt;
}

}  // namespace ilium::runtime
