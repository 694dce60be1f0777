#pragma once

#include <memory>

#include "codegen/argument_layout.h"
#include "codegen/llvm/cpu/loaded_code.h"
#include "codegen/llvm/cpu/simd.h"
#include "devices/cpu/packed_image.h"
#include "devices/cpu/thread_pool.h"
#include "devices/host_device.h"
#include "ir/analysis/workload.h"
#include "support/fork.h"

namespace ilium::devices {

/// One variant of a program as machine code, and what it takes to run it.
struct CpuBinary {
  std::string code;
  codegen::ArgumentLayout layout;
  codegen::SimdTraits traits;
  ir::Workload workload;
  uint32_t groupThreads = 0;  ///< 0 for a pixel kernel.
  ir::SweptImages swept;
};

/// Needs a large stack. With another `output`, `code` holds that stage instead.
CpuBinary compileForCpu(const il::Program& program, const il::Specialization& specialization,
                        const codegen::Processor& processor,
                        codegen::Output output = codegen::Output::Object);

/// Divides a launch into tasks, and shares them among a pool's threads.
class CpuKernel : public HostKernel {
 public:
  CpuKernel(CpuBinary binary, std::shared_ptr<PerProcess<ThreadPool>> pool);

  void run(const Launch& launch) const override;
  bool isBrief(const Launch& launch) const override;

 private:
  struct Tiling;
  using PackedImages = std::vector<std::unique_ptr<PackedImage>>;

  uint64_t threadsIn(const Launch& launch) const;
  /// The fewest threads that are worth a task of their own.
  uint64_t threadsPerTask() const;
  Tiling tile(const Launch& launch, unsigned workers) const;
  bool shouldStream(const Launch& launch) const;
  PackedImages pack(const Launch& launch, const Tiling& tiling, ThreadPool& pool) const;
  /// Points the arguments at the copies that serve this pixel of the domain.
  void redirect(const PackedImages& packed, uint64_t x, uint64_t y, std::byte* arguments) const;
  void runTile(const Launch& launch, const Tiling& tiling, uint64_t task,
               const PackedImages& packed, std::byte* arguments, codegen::Work& work) const;
  void runGroups(const Launch& launch, const Tiling& tiling, uint64_t task,
                 const std::byte* arguments, codegen::Work& work) const;
  void runGroup(const std::byte* arguments, codegen::Work& work) const;

  CpuBinary binary_;
  codegen::LoadedCode code_;
  std::shared_ptr<PerProcess<ThreadPool>> pool_;
};

}  // namespace ilium::devices
