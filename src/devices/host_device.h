// The base of the devices that run in the host's own memory.
#pragma once

#include <functional>
#include <memory>

#include "devices/device.h"

namespace ilium::devices {

class HostKernel : public Kernel {
 public:
  /// Returns when every thread has ended. May be called from several threads at once. An Error
  /// that it throws becomes the launch's failure. Every Binding::address is set, that of a constant
  /// buffer too.
  virtual void run(const Launch& launch) const = 0;

  /// Whether the launch is sure to end within some tens of microseconds and to need less than
  /// 64 KiB of stack. If so it may run on the client's thread, in any floating-point mode.
  virtual bool isBrief(const Launch& /*launch*/) const { return false; }
};

class HostDevice : public Device, public std::enable_shared_from_this<HostDevice> {
 public:
  /// Fills in the size of memory.
  explicit HostDevice(DeviceInfo info);

  virtual std::unique_ptr<HostKernel> compileForHost(std::shared_ptr<const il::Program> program,
                                                     const il::Specialization& specialization) = 0;

  /// Calls `body` with each number below `count`. A device that has threads may spread the calls
  /// over them, which speeds up large copies.
  virtual void forEach(size_t count, const std::function<void(size_t)>& body);

  std::optional<std::chrono::milliseconds> timeLimit() const { return timeLimit_; }

  const DeviceInfo& info() const final { return info_; }
  uint64_t freeMemoryBytes() final;
  std::shared_ptr<Memory> allocate(uint64_t bytes) final;
  std::shared_ptr<Memory> allocatePinned(uint64_t bytes) final;
  std::shared_ptr<Memory> wrap(void* address, uint64_t bytes) final;
  bool canBind(const Memory& memory) const final;
  std::shared_ptr<Stream> createStream() final;
  std::shared_ptr<const Kernel> compile(std::shared_ptr<const il::Program> program,
                                        const il::Specialization& specialization) final;

 private:
  DeviceInfo info_;
  std::optional<std::chrono::milliseconds> timeLimit_ =
      Configuration::fromEnvironment().timeLimit();
};

}  // namespace ilium::devices
