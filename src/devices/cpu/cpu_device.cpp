#include "devices/cpu/cpu_device.h"

#include <atomic>

#include "devices/cpu/cached_binary.h"
#include "devices/cpu/cpu_kernel.h"
#include "support/fork.h"
#include "support/processors.h"
#include "support/settings.h"

namespace ilium::devices {
namespace {

DeviceInfo describe(const codegen::Processor& processor, unsigned threads) {
  constexpr unsigned kMaxSimds = 4;  // Programs size their work by this, for a GPU's speed.
  const ProcessorModel model = processorModel();
  return {
      .name = "cpu",
      .description = fmt::format("{}, {}, {} thread{}", model.name, processor.instructionSetName(),
                                 threads, threads == 1 ? "" : "s"),
      .simdCount = std::min(threads, kMaxSimds),
      .clockMHz = model.clockMHz};
}

class CpuDevice : public HostDevice {
 public:
  CpuDevice(codegen::Processor processor, unsigned threads)
      : HostDevice(describe(processor, threads)),
        processor_(std::move(processor)),
        pool_(std::make_shared<PerProcess<ThreadPool>>(
            [threads](const ThreadPool* /*parent*/) { return ThreadPool(threads); })) {}

  std::unique_ptr<HostKernel> compileForHost(std::shared_ptr<const il::Program> program,
                                             const il::Specialization& specialization) override {
    return std::make_unique<CpuKernel>(cachedBinary(*program, specialization, processor_), pool_);
  }

  std::string disassemble(const il::Program& program,
                          const il::Specialization& specialization) override {
    return compileForCpu(program, specialization, processor_, codegen::Output::Assembly).code;
  }

  void forEach(size_t count, const std::function<void(size_t)>& body) override {
    std::atomic<size_t> next = 0;
    pool_->get().share(count > 0 ? count - 1 : 0, [&] {
      for (size_t number = next++; number < count; number = next++) body(number);
    });
  }

 private:
  codegen::Processor processor_;
  std::shared_ptr<PerProcess<ThreadPool>> pool_;
};

}  // namespace

std::shared_ptr<HostDevice> makeCpuDevice() {
  const auto threads = threadCountSetting();
  return std::make_shared<CpuDevice>(codegen::Processor::host(),
                                     threads ? *threads : usableCores());
}

}  // namespace ilium::devices
