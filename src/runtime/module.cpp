#include "runtime/module.h"

namespace ilium::runtime {

Module::Module(std::shared_ptr<Program> program) : program_(std::move(program)) {
  bindings_.resources.resize(program_->interface().slots.size());
}

void Module::bind(std::string_view name, std::shared_ptr<Resource> resource) {
  const auto slot = program_->findSlot(name);
  if (!slot) {
    fail(ErrorKind::InvalidArgument, "the kernel has no '{}'; it has {}", name,
         program_->slotNames());
  }
  bindSlot(*slot, std::move(resource));
}

void Module::bindSlot(size_t slot, std::shared_ptr<Resource> resource) {
  // Releasing the old one may wait for queued work, so that happens after the lock is dropped.
  const std::lock_guard lock(mutex_);
  bindings_.resources.at(slot).swap(resource);
}

void Module::setSampler(unsigned number, const il::Sampler& sampler) {
  if (number >= il::kSamplers) {
    fail(ErrorKind::InvalidArgument, "there is no sampler {}; the last is {}", number,
         il::kSamplers - 1);
  }
  const std::lock_guard lock(mutex_);
  bindings_.samplers[number] = sampler;
}

Module::Bindings Module::bindings() const {
  const std::lock_guard lock(mutex_);
  return bindings_;
}

}  // namespace ilium::runtime
