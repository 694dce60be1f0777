#include "translation/translating_device.h"

#include <map>

#include "compiler/compiler.h"
#include "devices/compiled/arguments.h"
#include "devices/cuda/gpu.h"
#include "devices/host_device.h"
#include "devices/registry.h"

namespace ilium::translation {
namespace {

namespace source = codegen::source;
namespace cuda = devices::cuda;

class IdleKernel final : public devices::HostKernel {
 public:
  void run(const devices::Launch&) const override {}
};

/// Copies every binding to the GPU and back, around a launch as the file's header describes it.
class CudaKernel final : public devices::HostKernel {
 public:
  CudaKernel(source::Source translated, bool isPixel)
      : source_(std::move(translated)), isPixel_(isPixel) {
    const std::string ptx = compileCuda(source_.text);
    const cuda::Gpu::Current api(gpu_);
    api->check(api->loadModule(&module_, ptx.c_str(), 0, nullptr, nullptr), "load the translation");
    api->check(api->findFunction(&function_, module_, source::kEntryName), "find its kernel");
  }
  ~CudaKernel() override {
    gpu_.cleanUp([this](const cuda::Driver& api) { api.unloadModule(module_); });
  }

  void run(const devices::Launch& launch) const override {
    const cuda::Gpu::Current api(gpu_);
    const auto copy = [&](cuda::Address to, cuda::Address from, uint64_t bytes) {
      api->check(api->copy(to, from, bytes, nullptr), "copy memory");
      api->check(api->waitForStream(nullptr), "run the translation");
    };
    std::map<cuda::Address, std::shared_ptr<cuda::DriverMemory>> mirrors;  // By host address.
    std::vector<uint64_t> values;
    for (const source::Parameter& parameter : source_.parameters) {
      if (parameter.kind == source::Parameter::Kind::Word) {
        values.push_back(devices::argumentValue(parameter.argument, launch));
        continue;
      }
      const devices::Binding& binding = launch.bindings[parameter.slot];
      const auto host = reinterpret_cast<uintptr_t>(binding.address);
      auto& mirror = mirrors[host];
      if (!mirror) mirror = gpu_.allocate(binding.bytes);
      copy(mirror->address(), host, binding.bytes);
      values.push_back(mirror->address());
    }
    std::vector<void*> pointers;
    pointers.reserve(values.size());
    for (uint64_t& value : values) pointers.push_back(&value);

    const auto [width, height] = source_.workGroup;
    il::Extent grid = launch.size;
    if (isPixel_) grid = {(grid[0] + width - 1) / width, (grid[1] + height - 1) / height, 1};
    api->check(api->launch(function_, grid[0], grid[1], grid[2], width, height, 1, 0, nullptr,
                           pointers.data(), nullptr),
               "launch the translation");
    for (const auto& [host, mirror] : mirrors) copy(host, mirror->address(), mirror->bytes());
  }

 private:
  cuda::Gpu& gpu_ = cuda::Gpu::at(0);
  source::Source source_;
  bool isPixel_;
  cuda::ModuleHandle module_ = nullptr;
  cuda::FunctionHandle function_ = nullptr;
};

class TranslatingDevice final : public devices::HostDevice {
 public:
  using Build = std::function<std::unique_ptr<devices::HostKernel>(source::Source, bool isPixel)>;

  TranslatingDevice(source::Options options, Build build)
      : HostDevice({.name = "translation", .simdCount = 2}),
        options_(std::move(options)),
        build_(std::move(build)) {}

  std::unique_ptr<devices::HostKernel> compileForHost(
      std::shared_ptr<const il::Program> program,
      const il::Specialization& specialization) override {
    compiler::Artifact artifact = compiler::compile(
        *program, specialization, compiler::translationTarget(options_), compiler::Stage::Text);
    artifact.source.text = std::move(artifact.code);
    return build_(std::move(artifact.source), artifact.groupThreads == 0);
  }

 private:
  source::Options options_;
  Build build_;
};

}  // namespace

std::shared_ptr<devices::Device> makeCompileOnlyDevice(Compiler compiler) {
  const bool isCuda = compiler == Compiler::Nvrtc;
  return std::make_shared<TranslatingDevice>(
      source::Options{.dialect = isCuda ? source::Dialect::Cuda : source::Dialect::OpenCl},
      [isCuda](const source::Source& translated, bool) {
        if (isCuda) compileCuda(translated.text);
        if (!isCuda) compileForAmd(translated.text, translated.buildOptions);
        return std::make_unique<IdleKernel>();
      });
}

std::shared_ptr<devices::Device> openDevice(std::string_view name) {
  if (name != "cuda-source") return devices::openDevice(name);
  devices::openDevice("cuda");
  if (const auto reason = whyAbsent(Compiler::Nvrtc)) {
    fail(ErrorKind::NotSupported, "device '{}' is not available: {}", name, *reason);
  }
  return std::make_shared<TranslatingDevice>(source::Options{.dialect = source::Dialect::Cuda},
                                             [](source::Source translated, bool isPixel) {
                                               return std::make_unique<CudaKernel>(
                                                   std::move(translated), isPixel);
                                             });
}

}  // namespace ilium::translation
