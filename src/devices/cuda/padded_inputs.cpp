#include "devices/cuda/padded_inputs.h"

#include "devices/sweeps.h"
#include "support/log.h"
#include "support/numbers.h"

namespace ilium::devices::cuda {
namespace {

constexpr uint64_t kAllBanksBytes = 128;
constexpr uint64_t kPaddingBytes = kBindingAlignment;
/// Keeps the copy within reach of the 32-bit offsets that the kernel was compiled with.
constexpr uint64_t kMaxImageBytes = uint64_t{1} << 30;

bool paysToPad(const Launch& launch, const Binding& image, const ir::ImageReads& reads) {
  return reads.isSwept != 0 && reads.rows.scale != 0 &&
         uint64_t{image.pitch} * reads.elementBytes % kAllBanksBytes == 0 &&
         image.bytes <= kMaxImageBytes &&
         isSweptOften(image, uint64_t{launch.size[0]} * launch.size[1]);
}

}  // namespace

void PaddedInputs::substitute(const ir::ReadImages& images, Launch& launch,
                              std::vector<std::shared_ptr<Memory>>& held) {
  for (const auto& [slot, reads] : images) {
    Binding& image = launch.bindings[slot];
    if (!paysToPad(launch, image, reads)) continue;
    const uint64_t rowBytes = uint64_t{image.width} * reads.elementBytes;
    const uint64_t pitchBytes = roundUp(rowBytes, kAllBanksBytes) + kPaddingBytes;
    const auto block = blockFor(slot, pitchBytes * image.height);
    if (!block) continue;
    held.push_back(block);
    const Copy2D copy{{.address = reinterpret_cast<Address>(image.address),
                       .pitch = uint64_t{image.pitch} * reads.elementBytes},
                      {.address = block->address(), .pitch = pitchBytes},
                      rowBytes,
                      image.height};
    if (driver().copy2D(&copy, stream_) != kSuccess) continue;       // It may refuse an odd pitch.
    image.address = reinterpret_cast<std::byte*>(block->address());  // NOLINT(*-no-int-to-ptr)
    image.pitch = pitchBytes / reads.elementBytes;
    log(LogLevel::Debug, "padded the rows of a {} x {} input", image.width, image.height);
  }
}

std::shared_ptr<DriverMemory> PaddedInputs::blockFor(uint16_t slot, uint64_t bytes) {
  std::shared_ptr<DriverMemory> block;
  ignoringFailure([&] {
    std::weak_ptr<DriverMemory>& shared = blocks_[slot];
    auto queued = shared.lock();
    shared = block = queued && queued->bytes() >= bytes ? std::move(queued) : gpu_.allocate(bytes);
  });
  return block;
}

}  // namespace ilium::devices::cuda
