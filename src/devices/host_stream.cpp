#include "devices/host_stream.h"

#include <cstring>

#include "devices/command_queue.h"
#include "devices/time_limit.h"
#include "platform/fork.h"

namespace ilium::devices {
namespace {

/// Copying this much takes about as long as waking a thread.
constexpr uint64_t kBriefCopyBytes = uint64_t{256} << 10;
constexpr uint64_t kCopyPieceBytes = uint64_t{4} << 20;

class HostStream final : public Stream {
 public:
  explicit HostStream(std::shared_ptr<HostDevice> device) : device_(std::move(device)) {}

  Ticket launch(std::shared_ptr<const Kernel> kernel, Launch launch) override {
    for (Binding& binding : launch.bindings) {
      binding.address = binding.memory ? binding.memory->host() + binding.offset
                                       : const_cast<std::byte*>(binding.hostCopy.data());
    }
    auto code = std::static_pointer_cast<const HostKernel>(std::move(kernel));
    const bool brief = code->isBrief(launch);
    if (const auto limit = device_->timeLimit(); limit && !brief) {
      return commands().add({[limit = *limit, code = std::move(code), launch = std::move(launch)] {
        runWithin(limit, launch, [&](const Launch& watched) { code->run(watched); });
      }});
    }
    return commands().add(
        {[code = std::move(code), launch = std::move(launch)] { code->run(launch); }, brief});
  }

  Ticket copy(Transfer transfer) override {
    if (transfer.bytes() <= kBriefCopyBytes) {
      return commands().add({[transfer = std::move(transfer)] { copyOnHost(transfer); }, true});
    }
    return commands().add({[this, transfer = std::move(transfer)] {
      const std::vector<Transfer> pieces = transfer.split(kCopyPieceBytes);
      device_->forEach(pieces.size(), [&](size_t index) { copyOnHost(pieces[index]); });
    }});
  }

  Ticket clear(std::shared_ptr<Memory> memory) override {
    const bool brief = memory->bytes() <= kBriefCopyBytes;
    return commands().add(
        {[memory = std::move(memory)] { std::memset(memory->host(), 0, memory->bytes()); }, brief});
  }

  Ticket call(std::function<void()> function) override {
    return commands().add({std::move(function), true});
  }

  void follow(const std::shared_ptr<Stream>& other, Ticket ticket) override {
    commands().add({[other, ticket] { other->wait(ticket, kForever); }});
  }

  void flush() override { commands().flush(); }
  bool wait(Ticket ticket, Timeout timeout) override { return commands().wait(ticket, timeout); }
  std::optional<Error> takeFailure(Ticket ticket) override {
    return commands().takeFailure(ticket);
  }

 private:
  CommandQueue& commands() { return commands_.get(); }

  std::shared_ptr<HostDevice> device_;
  PerProcess<CommandQueue> commands_{
      [](const CommandQueue* parent) { return CommandQueue(parent); }};
};

}  // namespace

std::shared_ptr<Stream> makeHostStream(std::shared_ptr<HostDevice> device) {
  return std::make_shared<HostStream>(std::move(device));
}

}  // namespace ilium::devices
