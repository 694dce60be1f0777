#include "devices/cpu/cpu_device.h"

#include <atomic>

#include "devices/cpu/cached_binary.h"
#include "devices/cpu/cpu_kernel.h"
#include "devices/radeon_clock.h"
#include "support/fork.h"
#include "support/processors.h"
#include "support/settings.h"

namespace ilium::devices {
namespace {

DeviceInfo describe(const codegen::Processor& processor, unsigned threads) {
  const ProcessorModel model = processorModel();
  return {
      .name = "cpu",
      .description = fmt::format("{}, {}, {} thread{}", model.name, processor.instructionSetName(),
                                 threads, threads == 1 ? "" : "s"),
      .simdCount = threads,  // Programs launch a group for each, and a group runs on one thread.
      .clockMHz = radeonClockMHz(model, threads, processor.nativeLanes())};
}

class CpuDevice : public HostDevice {
 public:
  CpuDevice(codegen::Processor processor, unsigned threads)
      : HostDevice(describe(processor, threads)),
        processor_(std::move(processor)),
        workers_(std::make_shared<PerProcess<Workers>>(
            [threads](const Workers* /*parent*/) { return Workers{ThreadPool(threads)}; })) {}

  std::unique_ptr<HostKernel> compileForHost(std::shared_ptr<const il::Program> program,
                                             const il::Specialization& specialization) override {
    return std::make_unique<CpuKernel>(cachedBinary(*program, specialization, processor_),
                                       workers_);
  }

  std::string disassemble(const il::Program& program,
                          const il::Specialization& specialization) override {
    return compileForCpu(program, specialization, processor_, codegen::Output::Assembly).code;
  }

  void forEach(size_t count, const std::function<void(size_t)>& body) override {
    std::atomic<size_t> next = 0;
    workers_->get().pool.share(count > 0 ? count - 1 : 0, [&] {
      for (size_t number = next++; number < count; number = next++) body(number);
    });
  }

 private:
  codegen::Processor processor_;
  std::shared_ptr<PerProcess<Workers>> workers_;
};

}  // namespace

std::shared_ptr<HostDevice> makeCpuDevice() {
  const auto threads = threadCountSetting();
  return std::make_shared<CpuDevice>(codegen::Processor::host(),
                                     threads ? *threads : usableCores());
}

}  // namespace ilium::devices
