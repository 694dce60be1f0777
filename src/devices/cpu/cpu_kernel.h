#pragma once

#include <memory>

#include "codegen/llvm/cpu/loaded_code.h"
#include "devices/cpu/packed_image.h"
#include "devices/cpu/thread_pool.h"
#include "devices/cpu/tiling.h"
#include "devices/host_device.h"
#include "support/fork.h"

namespace ilium::devices {

/// Shares the tasks of a launch among a pool's threads.
class CpuKernel : public HostKernel {
 public:
  CpuKernel(CpuBinary binary, std::shared_ptr<PerProcess<ThreadPool>> pool);

  void run(const Launch& launch) const override;
  bool isBrief(const Launch& launch) const override;

 private:
  bool shouldStream(const Launch& launch) const;
  PackedImages pack(const Launch& launch, ThreadPool& pool) const;

  CpuBinary binary_;
  codegen::LoadedCode code_;
  std::shared_ptr<PerProcess<ThreadPool>> pool_;
};

}  // namespace ilium::devices
