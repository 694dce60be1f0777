#include "devices/cuda/ptx_kernel.h"

#include "codegen/pixel_block.h"
#include "devices/arguments.h"
#include "lower/lower.h"

namespace ilium::devices {

void PtxKernel::packArguments(const Launch& launch, std::span<std::byte> block) const {
  devices::packArguments(layout, launch, block);
}

LaunchShape PtxKernel::shape(const Launch& launch) const {
  if (groupThreads != 0) return {launch.size, {groupThreads, 1, 1}};
  const uint32_t width = launch.size[0];
  const uint32_t height = launch.size[1];
  const auto [blockWidth, blockHeight] = codegen::pixelBlock(workload, width, height);
  return {{(width + blockWidth - 1) / blockWidth, (height + blockHeight - 1) / blockHeight, 1},
          {blockWidth, blockHeight, 1}};
}

PtxKernel compilePtx(const il::Program& program, const il::Specialization& specialization,
                     codegen::Output output, std::optional<std::chrono::milliseconds> timeLimit) {
  const auto [x, y, z] = specialization.groupSize;
  ir::Target target = codegen::ptxTarget(x * y * z);
  if (timeLimit) {
    target.timeLimit = {static_cast<uint64_t>(std::chrono::nanoseconds(*timeLimit).count()),
                        static_cast<uint16_t>(specialization.slots.size())};
  }
  ir::Kernel kernel = lower::lower(program, specialization, target);
  codegen::ArgumentLayout layout = codegen::ArgumentLayout::of(kernel);
  if (layout.bytes > PtxKernel::kMaxArgumentBytes) {
    kernel = lower::lower(program, specialization.withConstantsInBuffers(), target);
    layout = codegen::ArgumentLayout::of(kernel);
  }
  PtxKernel result{.layout = std::move(layout),
                   .workload = ir::workloadOf(kernel),
                   .groupThreads = kernel.isPixel ? 0 : kernel.groupThreads(),
                   .images = ir::readImagesOf(kernel)};
  result.text = codegen::generatePtx(kernel, result.layout, output);
  return result;
}

}  // namespace ilium::devices
