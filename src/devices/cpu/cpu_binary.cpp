#include "devices/cpu/cpu_binary.h"

#include "lower/lower.h"

namespace ilium::devices {

CpuBinary compileForCpu(const il::Program& program, const il::Specialization& specialization,
                        const codegen::Processor& processor, codegen::Output output) {
  const ir::Kernel kernel = lower::lower(program, specialization, codegen::simdTarget(processor));
  codegen::ArgumentLayout layout = codegen::ArgumentLayout::of(kernel);
  auto [code, traits] = codegen::generateSimd(kernel, layout, processor, output);
  return {std::move(code),
          std::move(layout),
          traits,
          ir::workloadOf(kernel),
          kernel.isPixel ? 0 : kernel.groupThreads(),
          ir::readImagesOf(kernel)};
}

}  // namespace ilium::devices
