#include "codegen/llvm/failure.h"

#include <llvm/Support/ErrorHandling.h>

#include "support/error.h"

namespace ilium::codegen {

void makeLlvmThrow() {
  [[maybe_unused]] static const bool isDone = [] {
    llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { throw std::bad_alloc(); });
    llvm::install_fatal_error_handler([](void*, const char* reason, bool) {
      fail(ErrorKind::Internal, "LLVM failed: {}", reason);
    });
    return true;
  }();
}

}  // namespace ilium::codegen
