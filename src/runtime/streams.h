#pragma once

#include <array>
#include <memory>

#include "devices/device.h"
#include "runtime/hazards.h"

namespace ilium::runtime {

/// Part of a block: `rows` runs of `rowBytes`, a pitch apart.
struct Region {
  uint64_t offset = 0;
  uint64_t pitchBytes = 0;
  uint64_t rowBytes = 0;
  uint64_t rows = 1;

  static Region whole(uint64_t bytes) { return {0, bytes, bytes, 1}; }
  uint64_t bytes() const { return rowBytes * rows; }
  uint64_t end() const { return offset + (rows - 1) * pitchBytes + rowBytes; }
};

/// The streams of one context. A discrete device has one for kernels and one for each direction of
/// the bus, so that the three overlap wherever their memory allows. One thread at a time may queue.
class Streams {
 public:
  static constexpr size_t kCount = 3;
  using Tickets = std::array<devices::Ticket, kCount>;

  /// Kernels go into `adopted`, if that is given, as in Device::adoptStream.
  explicit Streams(std::shared_ptr<devices::Device> device, void* adopted = nullptr);

  const std::shared_ptr<devices::Device>& device() const { return device_; }

  void launch(std::shared_ptr<const devices::Kernel> kernel, devices::Launch launch,
              std::span<const Use> uses, const std::function<void()>& beforeKernel);
  /// The regions have the same rows.
  void copy(const Block& from, const Region& source, const Block& to, const Region& target);
  void clear(const Block& block);
  /// Runs `function` on the host, in order with the kernels.
  void call(std::function<void()> function);

  /// How far each stream has been filled.
  const Tickets& queued() const { return queued_; }

  // Any thread may call these at any time.
  void flush() const;
  bool wait(const Tickets& tickets, devices::Timeout timeout) const;
  std::optional<Error> takeFailure(const Tickets& tickets) const;

 private:
  enum Engine : uint8_t { Compute, Upload, Download };

  template <typename Command>
  void submit(Engine engine, std::span<const Use> uses, const Command& command);

  std::shared_ptr<devices::Device> device_;
  std::vector<std::shared_ptr<devices::Stream>> streams_;
  Tickets queued_ = {};
};

}  // namespace ilium::runtime
