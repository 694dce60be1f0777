// Left to itself, LLVM ends the process when it fails or runs out of memory.
#pragma once

#include <exception>
#include <memory>

namespace ilium::codegen {

/// Makes it throw instead. Call this before any other use of LLVM.
void makeLlvmThrow();

/// LLVM is built without exceptions, so one that passes through leaves its objects half changed.
/// They cannot be destroyed then, and are abandoned. That goes for whatever holds a DenseMap too.
struct DeleteUnlessFailing {
  template <typename T>
  void operator()(T* object) const {
    if (std::uncaught_exceptions() == 0) delete object;
  }
};

template <typename T>
using LlvmOwned = std::unique_ptr<T, DeleteUnlessFailing>;

}  // namespace ilium::codegen
