#pragma once

#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "devices/device.h"

namespace ilium::runtime {

class Resource;

/// An open device, with the state that its contexts share. Like every class of the runtime, it may
/// be used from several threads at once, and reports failure by throwing an Error.
class Device {
 public:
  /// By a name as in ILIUM_DEVICES.
  static std::shared_ptr<Device> open(std::string_view name);
  static std::shared_ptr<Device> open(std::shared_ptr<devices::Device> backend);

  /// Those in ILIUM_DEVICES, in order; by default the GPUs, or else the CPU. Never empty.
  static std::vector<std::shared_ptr<Device>> openSelected();

  /// The first of those.
  static std::shared_ptr<Device> openDefault();

  explicit Device(std::shared_ptr<devices::Device> backend);

  const devices::DeviceInfo& info() const { return backend_->info(); }
  const std::shared_ptr<devices::Device>& backend() const { return backend_; }

  /// One of the il::kAppendCounters, after the queued work that uses them.
  uint32_t readAppendCounter(unsigned index);
  void writeAppendCounter(unsigned index, uint32_t value);

  /// What stands behind a slot that the device owns; null for any other kind.
  std::shared_ptr<Resource> ownedResource(il::SlotKind kind);

 private:
  std::shared_ptr<devices::Device> backend_;
  std::mutex mutex_;
  std::shared_ptr<Resource> gds_, appendCounters_, sharedRegisters_;
};

}  // namespace ilium::runtime
