#include "devices/host_stream.h"

#include <atomic>
#include <cstring>

#include "devices/command_line.h"

namespace ilium::devices {
namespace {

/// Copying this much takes about as long as waking a thread.
constexpr uint64_t kBriefCopyBytes = uint64_t{256} << 10;
constexpr uint64_t kCopyPieceBytes = uint64_t{4} << 20;

class HostStream final : public Stream {
 public:
  explicit HostStream(std::shared_ptr<HostDevice> device) : device_(std::move(device)) {}
  ~HostStream() override { delete &line(); }

  Ticket launch(std::shared_ptr<const Kernel> kernel, Launch launch) override {
    for (Binding& binding : launch.bindings) {
      binding.address = binding.memory ? binding.memory->host() + binding.offset
                                       : const_cast<std::byte*>(binding.hostCopy.data());
    }
    auto code = std::static_pointer_cast<const HostKernel>(std::move(kernel));
    const bool brief = code->isBrief(launch);
    return line().add(
        {[code = std::move(code), launch = std::move(launch)] { code->run(launch); }, brief});
  }

  Ticket copy(Transfer transfer) override {
    if (transfer.bytes() <= kBriefCopyBytes) {
      return line().add({[transfer = std::move(transfer)] { copyOnHost(transfer); }, true});
    }
    return line().add({[this, transfer = std::move(transfer)] {
      const std::vector<Transfer> pieces = transfer.split(kCopyPieceBytes);
      device_->forEach(pieces.size(), [&](size_t index) { copyOnHost(pieces[index]); });
    }});
  }

  Ticket clear(std::shared_ptr<Memory> memory) override {
    const bool brief = memory->bytes() <= kBriefCopyBytes;
    return line().add(
        {[memory = std::move(memory)] { std::memset(memory->host(), 0, memory->bytes()); }, brief});
  }

  Ticket call(std::function<void()> function) override {
    return line().add({std::move(function), true});
  }

  void follow(const std::shared_ptr<Stream>& other, Ticket ticket) override {
    line().add({[other, ticket] { other->wait(ticket, kForever); }});
  }

  void flush() override { line().flush(); }
  bool wait(Ticket ticket, Timeout timeout) override { return line().wait(ticket, timeout); }
  std::optional<Error> takeFailure(Ticket ticket) override { return line().takeFailure(ticket); }

 private:
  /// After a fork the old line is abandoned: nobody is left to unlock it or to be joined.
  CommandLine& line() {
    CommandLine* line = line_;
    if (line->isOfThisProcess()) return *line;
    auto successor = std::make_unique<CommandLine>(*line);
    return line_.compare_exchange_strong(line, successor.get()) ? *successor.release() : *line;
  }

  std::shared_ptr<HostDevice> device_;
  std::atomic<CommandLine*> line_ = new CommandLine;
};

}  // namespace

std::shared_ptr<Stream> makeHostStream(std::shared_ptr<HostDevice> device) {
  return std::make_shared<HostStream>(std::move(device));
}

}  // namespace ilium::devices
