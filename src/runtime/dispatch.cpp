#include "runtime/dispatch.h"

#include <algorithm>

#include "runtime/storage.h"

namespace ilium::runtime {
namespace {

/// All that a launch does with one storage, which may be behind several slots.
struct Claim {
  Storage* storage = nullptr;
  Access access;
  Region written;
  const Block* block = nullptr;
  std::unique_lock<std::mutex> lock;
};

struct alignas(devices::kBindingAlignment) ConstantElement {
  std::byte bytes[16];
};

uint64_t elementsFor(uint64_t bytes) { return (bytes + 15) / 16; }

/// The bytes that a launch may change through a slot.
Region writableRegion(const il::Slot& slot, const Resource& resource,
                      const devices::Launch& launch) {
  const Shape& shape = resource.shape();
  if (slot.kind != il::SlotKind::Output) {
    return {resource.offset(), resource.bytes(), resource.bytes(), 1};
  }
  const auto [x, y] = launch.origin;
  if (x >= shape.width || y >= shape.height) return {0, 0, 0, 0};
  const uint64_t elementBytes = shape.format.bytes();
  return {resource.offset() + y * resource.pitchBytes() + x * elementBytes, resource.pitchBytes(),
          std::min(launch.size[0], shape.width - x) * elementBytes,
          std::min(launch.size[1], shape.height - y)};
}

Claim& claimFor(std::vector<Claim>& claims, Storage* storage) {
  const auto found = std::ranges::find(claims, storage, &Claim::storage);
  return found != claims.end() ? *found : claims.emplace_back(Claim{storage});
}

std::vector<Claim> gatherClaims(const Program& program, const Module::Bindings& bindings,
                                const devices::Launch& launch) {
  std::vector<Claim> claims;
  claims.reserve(bindings.resources.size());
  for (size_t index = 0; index < bindings.resources.size(); ++index) {
    const Resource* resource = bindings.resources[index].get();
    if (resource == nullptr || !launch.bindings[index].hostCopy.empty()) continue;
    const il::Slot& slot = program.interface().slots[index];
    Claim& claim = claimFor(claims, resource->storage().get());
    claim.access.read |= slot.read;
    if (!slot.written) continue;
    const Region region = writableRegion(slot, *resource, launch);
    if (region.bytes() == 0) continue;
    claim.written = claim.access.write ? Region::whole(claim.storage->bytes()) : region;
    claim.access.write = true;
    claim.access.overwritesAll |= slot.kind == il::SlotKind::Output &&
                                  program.alwaysWrites(slot.number) &&
                                  region.bytes() == claim.storage->bytes();
  }
  for (Claim& claim : claims) claim.access.overwritesAll &= !claim.access.read;
  return claims;
}

}  // namespace

Module::Bindings resolveBindings(const Module& module, Device& device) {
  Module::Bindings bindings = module.bindings();
  const auto& slots = module.program().interface().slots;
  for (size_t index = 0; index < slots.size(); ++index) {
    const il::Slot& slot = slots[index];
    auto& resource = bindings.resources[index];
    if (!slot.read && !slot.written) {
      resource = nullptr;
      continue;
    }
    if (!resource) resource = device.ownedResource(slot.kind);
    if (!resource && slot.isOptional) resource = Resource::local(device, {});
    if (!resource) fail(ErrorKind::InvalidArgument, "nothing is bound to '{}'", slot.name());
    if (!resource->isUsableOn(device)) {
      fail(ErrorKind::InvalidArgument, "{} belongs to another device than the context's, {}",
           slot.name(), device.info().name);
    }
  }
  return bindings;
}

void describeBindings(const Program& program, const Module::Bindings& bindings,
                      devices::Launch& launch) {
  const auto& slots = program.interface().slots;
  const auto isConstant = [&](size_t index) {
    return slots[index].kind == il::SlotKind::Constant && bindings.resources[index];
  };
  launch.bindings.assign(slots.size(), {.width = 1, .height = 1, .pitch = 1});
  uint64_t constantElements = 0;
  for (size_t index = 0; index < slots.size(); ++index) {
    const Resource* resource = bindings.resources[index].get();
    if (resource == nullptr) continue;
    devices::Binding& binding = launch.bindings[index];
    binding.bytes = resource->bytes();
    binding.width = resource->shape().width;
    binding.height = resource->shape().height;
    binding.pitch = resource->pitch();
    binding.offset = resource->offset();
    if (!isConstant(index)) continue;
    binding.bytes = std::min<uint64_t>(binding.bytes, devices::kMaxConstantBytes);
    constantElements += elementsFor(binding.bytes);
  }
  if (constantElements == 0) return;

  auto copies = std::make_shared<ConstantElement[]>(constantElements);
  ConstantElement* next = copies.get();
  for (size_t index = 0; index < slots.size(); ++index) {
    if (!isConstant(index)) continue;
    devices::Binding& binding = launch.bindings[index];
    const std::span copy(reinterpret_cast<std::byte*>(next), binding.bytes);
    if (bindings.resources[index]->storage()->tryRead(binding.offset, copy))
      binding.hostCopy = copy;
    next += elementsFor(binding.bytes);
  }
  launch.hostCopies = std::move(copies);
}

void dispatch(Streams& streams, const Program& program, const Module::Bindings& bindings,
              std::shared_ptr<const devices::Kernel> kernel, devices::Launch launch,
              const std::function<void()>& beforeKernel) {
  std::vector<Claim> claims = gatherClaims(program, bindings, launch);
  std::ranges::sort(claims, {}, &Claim::storage);  // The order in which storages are locked.
  std::vector<Use> uses;
  uses.reserve(claims.size());
  for (Claim& claim : claims) {
    claim.lock = std::unique_lock(claim.storage->mutex());
    claim.block = &claim.storage->prepare(streams, claim.access);
    uses.push_back({claim.block, claim.access.write});
  }
  for (size_t index = 0; index < bindings.resources.size(); ++index) {
    devices::Binding& binding = launch.bindings[index];
    if (!bindings.resources[index] || !binding.hostCopy.empty()) continue;
    binding.memory = claimFor(claims, bindings.resources[index]->storage().get()).block->memory;
  }
  streams.launch(std::move(kernel), std::move(launch), uses, beforeKernel);
  for (const Claim& claim : claims) {
    if (claim.access.write) claim.storage->commit(streams, *claim.block, claim.written);
  }
}

}  // namespace ilium::runtime
