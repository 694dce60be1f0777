#pragma once

#include <array>
#include <span>
#include <string>

#include "codegen/argument_layout.h"
#include "codegen/llvm/ptx/ptx.h"
#include "devices/launch.h"
#include "il/interface.h"
#include "ir/analysis/image_reads.h"
#include "ir/analysis/workload.h"

namespace ilium::devices {

struct LaunchShape {
  std::array<uint32_t, 3> grid, block;
};

/// One variant of a program as PTX, and how to launch it. Making one needs no GPU.
struct PtxKernel {
  static constexpr const char* entryName = codegen::kPtxEntryName;
  /// The most that CUDA lets a kernel's parameters hold.
  static constexpr size_t kMaxArgumentBytes = 4096;

  /// The kernel takes one parameter: a block of this size, by value.
  size_t argumentBytes() const { return layout.bytes; }
  void packArguments(const Launch& launch, std::span<std::byte> block) const;
  LaunchShape shape(const Launch& launch) const;
  /// False if the kernel never uses the slot's address.
  bool needsDeviceCopy(size_t slot) const { return layout.addresses.contains(slot); }

  std::string text;
  codegen::ArgumentLayout layout;
  ir::Workload workload;
  uint32_t groupThreads = 0;  ///< 0 for a pixel kernel.
  ir::ReadImages images;
};

/// Needs a large stack. With another `output`, `text` holds that stage instead. Under a
/// time limit, the slot after the program's own is the status of ir::TimeLimit.
PtxKernel compilePtx(const il::Program& program, const il::Specialization& specialization,
                     codegen::Output output = codegen::Output::Assembly,
                     std::optional<std::chrono::milliseconds> timeLimit = std::nullopt);

}  // namespace ilium::devices
