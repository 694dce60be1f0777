#include "runtime/device.h"

#include "devices/registry.h"
#include "runtime/resource.h"
#include "support/log.h"

namespace ilium::runtime {
namespace {

constexpr il::Format kWord = il::Format::of(il::Encoding::Uint, 32, 1);

void checkCounter(unsigned index) {
  if (index < il::kAppendCounters) return;
  fail(ErrorKind::InvalidArgument, "there is no append counter {}; the last is {}", index,
       il::kAppendCounters - 1);
}

}  // namespace

std::shared_ptr<Device> Device::open(std::string_view name) {
  return open(devices::openDevice(name));
}

std::shared_ptr<Device> Device::open(std::shared_ptr<devices::Device> backend) {
  log(LogLevel::Info, "device {}: {}", backend->info().name, backend->info().description);
  return std::make_shared<Device>(std::move(backend));
}

std::vector<std::shared_ptr<Device>> Device::openSelected() {
  std::vector<std::shared_ptr<Device>> opened;
  for (const std::string& name : devices::selectedDeviceNames()) opened.push_back(open(name));
  return opened;
}

std::shared_ptr<Device> Device::openDefault() {
  return open(devices::selectedDeviceNames().front());
}

Device::Device(std::shared_ptr<devices::Device> backend) : backend_(std::move(backend)) {}

uint32_t Device::readAppendCounter(unsigned index) {
  checkCounter(index);
  const Mapping counters(*ownedResource(il::SlotKind::AppendCounters), MapAccess::Read);
  return counters.as<uint32_t>()[index];
}

void Device::writeAppendCounter(unsigned index, uint32_t value) {
  checkCounter(index);
  const Mapping counters(*ownedResource(il::SlotKind::AppendCounters));
  counters.as<uint32_t>()[index] = value;
}

std::shared_ptr<Resource> Device::ownedResource(il::SlotKind kind) {
  const std::lock_guard lock(mutex_);
  const auto held = [&](std::shared_ptr<Resource>& resource, uint32_t bytes) {
    if (!resource) resource = Resource::local(*this, {bytes / kWord.bytes(), 1, kWord});
    return resource;
  };
  switch (kind) {
    case il::SlotKind::Gds: return held(gds_, il::kGdsBytes);
    case il::SlotKind::AppendCounters: return held(appendCounters_, il::kAppendCounters * 4);
    case il::SlotKind::SharedRegisters:
      return held(sharedRegisters_, il::kSharedBankBytes * info().simdCount);
    default: return nullptr;
  }
}

}  // namespace ilium::runtime
