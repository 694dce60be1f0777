#pragma once

#include "codegen/argument_layout.h"
#include "codegen/llvm/cpu/simd.h"
#include "il/interface.h"
#include "ir/analysis/image_reads.h"
#include "ir/analysis/workload.h"

namespace ilium::devices {

/// One variant of a program as machine code, and what it takes to run it.
struct CpuBinary {
  std::string code;
  codegen::ArgumentLayout layout;
  codegen::SimdTraits traits;
  ir::Workload workload;
  uint32_t groupThreads = 0;  ///< 0 for a pixel kernel.
  ir::ReadImages images;
};

/// Needs a large stack. With another `output`, `code` holds that stage instead.
CpuBinary compileForCpu(const il::Program& program, const il::Specialization& specialization,
                        const codegen::Processor& processor,
                        codegen::Output output = codegen::Output::Object);

}  // namespace ilium::devices
