#include "devices/cuda/copied_inputs.h"

#include "support/log.h"

namespace ilium::devices::cuda {
namespace {

// A warp reads rows that meet in one bank of the first cache one after another. The limit keeps a
// copy within reach of the 32-bit offsets that the kernel was compiled with.
constexpr CacheModel kGpuCache{
    .conflictBytes = 128, .paddingBytes = kBindingAlignment, .maxCopyBytes = uint64_t{5} << 28};

}  // namespace

void CopiedInputs::substitute(const ir::ReadImages& images, Launch& launch,
                              std::vector<std::shared_ptr<Memory>>& held) {
  for (const auto& [slot, reads] : images) {
    Binding& image = launch.bindings[slot];
    const auto plan =
        InputCopy::plan(launch, slot, reads, uint64_t{launch.size[0]} * launch.size[1], kGpuCache);
    if (!plan) continue;
    const auto block = blockFor(slot, plan->blockBytes());
    if (!block) continue;
    held.push_back(block);
    const Copy2D copy{{.address = reinterpret_cast<Address>(image.address),
                       .pitch = uint64_t{image.pitch} * reads.elementBytes},
                      {.address = block->address(), .pitch = plan->pitch * reads.elementBytes},
                      plan->columns * reads.elementBytes,
                      image.height};
    if (driver().copy2D(&copy, stream_) != kSuccess) continue;       // It may refuse an odd pitch.
    image.address = reinterpret_cast<std::byte*>(block->address());  // NOLINT(*-no-int-to-ptr)
    image.pitch = plan->pitchForKernel();
    log(LogLevel::Debug, "padded the rows of a {} x {} input", image.width, image.height);
  }
}

std::shared_ptr<DriverMemory> CopiedInputs::blockFor(uint16_t slot, uint64_t bytes) {
  std::shared_ptr<DriverMemory> block;
  ignoringFailure([&] {
    std::shared_ptr<DriverMemory> queued = blocks_[slot].lock();
    if (!queued || queued->bytes() < bytes) queued = gpu_.allocate(bytes);
    blocks_[slot] = queued;
    block = std::move(queued);
  });
  return block;
}

}  // namespace ilium::devices::cuda
