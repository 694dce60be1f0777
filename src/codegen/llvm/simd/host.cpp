#include "codegen/llvm/simd/host.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>

namespace ilium::codegen {

HostProcessor detectHostProcessor() {
  HostProcessor host{llvm::sys::getProcessTriple(), llvm::sys::getHostCPUName().str()};
  for (const auto& feature : llvm::sys::getHostCPUFeatures())
    host.features[feature.first().str()] = feature.second;
  return host;
}

}  // namespace ilium::codegen
