#include "devices/reference/reference_device.h"

#include <mutex>

#include "devices/host_device.h"
#include "devices/reference/state.h"
#include "platform/fork.h"

namespace ilium::devices::reference {
namespace {

class InterpretedKernel final : public HostKernel {
 public:
  InterpretedKernel(std::shared_ptr<const il::Program> program, il::Specialization specialization,
                    Options options, std::shared_ptr<PerProcess<std::mutex>> launching)
      : launching_(std::move(launching)),
        code_(std::move(program)),
        idioms_(code_),
        specialization_(std::move(specialization)),
        options_(std::move(options)),
        findings_(code_.program(), options_) {}

  void run(const Launch& launch) const override {
    const std::lock_guard lock(launching_->get());
    runLaunch(code_, idioms_, specialization_, launch, options_, findings_);
  }

 private:
  std::shared_ptr<PerProcess<std::mutex>> launching_;
  Code code_;
  Idioms idioms_;
  il::Specialization specialization_;
  Options options_;
  mutable FindingLog findings_;
};

class ReferenceDevice final : public HostDevice {
 public:
  explicit ReferenceDevice(Options options)
      : HostDevice({.name = "reference",
                    .description = "An interpreter that checks kernels",
                    .simdCount = options.simdCount,
                    .isInterpreter = true}),
        options_(std::move(options)) {}

  std::unique_ptr<HostKernel> compileForHost(std::shared_ptr<const il::Program> program,
                                             const il::Specialization& specialization) override {
    return std::make_unique<InterpretedKernel>(std::move(program), specialization, options_,
                                               launching_);
  }

 private:
  Options options_;
  /// Launches take turns: contexts share GDS, and an atomic here is a plain read and write.
  std::shared_ptr<PerProcess<std::mutex>> launching_ = std::make_shared<PerProcess<std::mutex>>();
};

}  // namespace

ResultMarks::ResultMarks() : table_(std::make_unique<MarkTable>()) {}
ResultMarks::~ResultMarks() = default;

ByteMark ResultMarks::ofByte(const std::byte* address) const { return table_->ofByte(address); }

}  // namespace ilium::devices::reference

namespace ilium::devices {

std::shared_ptr<Device> makeReferenceDevice(reference::Options options) {
  return std::make_shared<reference::ReferenceDevice>(std::move(options));
}

}  // namespace ilium::devices
