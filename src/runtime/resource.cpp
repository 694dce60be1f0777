#include "runtime/resource.h"

#include "runtime/storage.h"

namespace ilium::runtime {
namespace {

std::shared_ptr<Resource> create(Storage::Kind kind, Storage::Devices devices, const Shape& shape,
                                 void* address = nullptr) {
  shape.check();
  auto storage = std::make_shared<Storage>(kind, std::move(devices), shape.bytes(), address);
  return std::make_shared<Resource>(std::move(storage), shape, 0, shape.width);
}

void checkAlignment(uint64_t value, const char* what) {
  if (value % devices::kBindingAlignment == 0) return;
  fail(ErrorKind::InvalidArgument, "{} is {:#x}, which is not a multiple of {} bytes", what, value,
       devices::kBindingAlignment);
}

}  // namespace

void Shape::check() const {
  if (width == 0 || height == 0) {
    fail(ErrorKind::InvalidArgument, "a resource of {} x {} has no elements", width, height);
  }
  const uint32_t maxWidth = height == 1 ? kMaxRowElements : kMaxResourceExtent;
  if (width > maxWidth || height > kMaxResourceExtent) {
    fail(ErrorKind::NotSupported,
         "a resource of {} x {} is too large; the limit is {} x {}, or {} in a single row", width,
         height, kMaxResourceExtent, kMaxResourceExtent, kMaxRowElements);
  }
}

std::shared_ptr<Resource> Resource::local(const Device& device, const Shape& shape) {
  return create(Storage::Kind::Local, {device.backend()}, shape);
}

std::shared_ptr<Resource> Resource::remote(std::span<const std::shared_ptr<Device>> devices,
                                           const Shape& shape) {
  if (devices.empty()) fail(ErrorKind::InvalidArgument, "a remote resource needs a device");
  Storage::Devices backends;
  for (const auto& device : devices) backends.push_back(device->backend());
  return create(Storage::Kind::Remote, std::move(backends), shape);
}

std::shared_ptr<Resource> Resource::wrapHost(const Device& device, void* address,
                                             const Shape& shape) {
  if (address == nullptr) fail(ErrorKind::InvalidArgument, "the memory to wrap is null");
  return create(Storage::Kind::ForeignHost, {device.backend()}, shape, address);
}

std::shared_ptr<Resource> Resource::wrapDevice(const Device& device, void* address,
                                               const Shape& shape) {
  if (address == nullptr) fail(ErrorKind::InvalidArgument, "the memory to wrap is null");
  checkAlignment(reinterpret_cast<uintptr_t>(address), "the address of device memory");
  return create(Storage::Kind::ForeignDevice, {device.backend()}, shape, address);
}

std::shared_ptr<Resource> Resource::view(const Shape& shape, uint64_t offsetBytes,
                                         uint32_t pitch) const {
  shape.check();
  checkAlignment(offsetBytes, "the offset of a view");
  const uint64_t span = (uint64_t{pitch} * (shape.height - 1) + shape.width) * shape.format.bytes();
  if (pitch < shape.width || offsetBytes > bytes() || span > bytes() - offsetBytes) {
    fail(ErrorKind::InvalidArgument,
         "a view of {} x {} with pitch {} at byte {} does not fit a resource of {} bytes",
         shape.width, shape.height, pitch, offsetBytes, bytes());
  }
  return std::make_shared<Resource>(storage_, shape, offset_ + offsetBytes, pitch);
}

Resource::Resource(std::shared_ptr<Storage> storage, const Shape& shape, uint64_t offset,
                   uint32_t pitch)
    : storage_(std::move(storage)), shape_(shape), offset_(offset), pitch_(pitch) {}

Resource::~Resource() {
  if (isForeign() && !leftToStream_) storage_->finish();
}

bool Resource::isForeign() const { return storage_->isForeign(); }

bool Resource::overlaps(const Resource& other) const {
  if (storage_ != other.storage_ && !(isForeign() && other.isForeign())) return false;
  const uint64_t begin = storage_->foreignAddress() + offset_;
  const uint64_t otherBegin = other.storage_->foreignAddress() + other.offset_;
  return begin < otherBegin + other.bytes() && otherBegin < begin + bytes();
}

bool Resource::isUsableOn(const Device& device) const {
  return storage_->isUsableOn(*device.backend());
}

std::span<std::byte> Resource::map(MapAccess access) {
  const bool isWhole = shape_.bytes() == storage_->bytes();
  if (access == MapAccess::Overwrite && !isWhole) access = MapAccess::ReadWrite;
  return {storage_->map(access) + offset_, bytes()};
}

void Resource::unmap() { storage_->unmap(); }

void Resource::revoke() { storage_->revoke(); }

}  // namespace ilium::runtime
