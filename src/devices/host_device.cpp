#include "devices/host_device.h"

#include "devices/host_stream.h"
#include "platform/pages.h"

namespace ilium::devices {

HostDevice::HostDevice(DeviceInfo info) : info_(std::move(info)) {
  info_.memoryBytes = totalMemoryBytes();
}

void HostDevice::forEach(size_t count, const std::function<void(size_t)>& body) {
  for (size_t index = 0; index < count; ++index) body(index);
}

uint64_t HostDevice::freeMemoryBytes() { return unclaimedMemoryBytes(); }

std::shared_ptr<Memory> HostDevice::allocate(uint64_t bytes) { return allocateHostMemory(bytes); }

std::shared_ptr<Memory> HostDevice::allocatePinned(uint64_t bytes) { return allocate(bytes); }

std::shared_ptr<Memory> HostDevice::wrap(void* address, uint64_t bytes) {
  return std::make_shared<Memory>(static_cast<std::byte*>(address), bytes);
}

bool HostDevice::canBind(const Memory& memory) const {
  return memory.host() != nullptr &&
         reinterpret_cast<uintptr_t>(memory.host()) % kBindingAlignment == 0;
}

std::shared_ptr<Stream> HostDevice::createStream() { return makeHostStream(shared_from_this()); }

std::shared_ptr<const Kernel> HostDevice::compile(std::shared_ptr<const il::Program> program,
                                                  const il::Specialization& specialization) {
  return compileForHost(std::move(program), specialization);
}

}  // namespace ilium::devices
