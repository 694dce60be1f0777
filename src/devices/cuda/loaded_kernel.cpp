#include "devices/cuda/loaded_kernel.h"

namespace ilium::devices::cuda {

LoadedKernel::LoadedKernel(Gpu& gpu, PtxKernel ptx,
                           std::optional<std::chrono::milliseconds> timeLimit)
    : gpu_(gpu), ptx_(std::move(ptx)), timeLimit_(timeLimit) {
  if (ptx_.argumentBytes() > PtxKernel::kMaxArgumentBytes) {
    fail(ErrorKind::NotSupported, "the kernel needs {} bytes of arguments, and CUDA allows {}",
         ptx_.argumentBytes(), PtxKernel::kMaxArgumentBytes);
  }
  const Gpu::Current api(gpu_);
  char errors[2048] = {};
  JitOption options[] = {JitOption::ErrorLog, JitOption::ErrorLogBytes};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes every option as a pointer.
  void* values[] = {errors, reinterpret_cast<void*>(sizeof errors - 1)};
  Status status = api->loadModule(&module_, ptx_.text.c_str(), 2, options, values);
  if (status != kSuccess && errors[0] != '\0') {
    fail(ErrorKind::System, "the NVIDIA driver refused the kernel (CUDA error {}): {}", status,
         errors);
  }
  api->check(status, "load the kernel");
  status = api->findFunction(&function_, module_, std::string(ptx_.entryName).c_str());
  if (status != kSuccess) api->unloadModule(module_);
  api->check(status, "load the kernel");
  ptx_.text = std::string();
}

LoadedKernel::~LoadedKernel() {
  gpu_.cleanUp([this](const Driver& api) { api.unloadModule(module_); });
}

void LoadedKernel::launch(const Launch& launch, StreamHandle stream) const {
  alignas(16) std::byte arguments[PtxKernel::kMaxArgumentBytes];
  ptx_.packArguments(launch, std::span(arguments, ptx_.argumentBytes()));
  void* parameters[] = {arguments};
  const auto [grid, block] = ptx_.shape(launch);
  const Driver& api = driver();
  api.check(api.launch(function_, grid[0], grid[1], grid[2], block[0], block[1], block[2], 0,
                       stream, parameters, nullptr),
            "launch the kernel");
}

}  // namespace ilium::devices::cuda
