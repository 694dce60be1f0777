#pragma once

#include "devices/cuda/gpu.h"
#include "devices/cuda/ptx_kernel.h"

namespace ilium::devices::cuda {

/// PTX that the driver has turned into machine code.
class LoadedKernel final : public Kernel {
 public:
  LoadedKernel(Gpu& gpu, PtxKernel ptx, std::optional<std::chrono::milliseconds> timeLimit);
  ~LoadedKernel() override;
  LoadedKernel(const LoadedKernel&) = delete;
  LoadedKernel& operator=(const LoadedKernel&) = delete;

  /// What the PTX was compiled under.
  std::optional<std::chrono::milliseconds> timeLimit() const { return timeLimit_; }
  bool needsDeviceCopy(size_t slot) const { return ptx_.needsDeviceCopy(slot); }
  const ir::ReadImages& images() const { return ptx_.images; }

  /// The context is current, and the bindings have their addresses.
  void launch(const Launch& launch, StreamHandle stream) const;

 private:
  Gpu& gpu_;
  PtxKernel ptx_;
  std::optional<std::chrono::milliseconds> timeLimit_;
  ModuleHandle module_ = nullptr;
  FunctionHandle function_ = nullptr;
};

}  // namespace ilium::devices::cuda
