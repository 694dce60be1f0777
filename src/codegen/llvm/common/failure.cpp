#include "codegen/llvm/common/failure.h"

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

// When an instruction's constructor throws, `new` calls llvm::User::operator delete, which walks
// operands that were never made. The linker's --wrap sends each such call here first.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" void __real__ZN4llvm4UserdlEPv(void* user);
extern "C" void __wrap__ZN4llvm4UserdlEPv(void* user) {
  if (std::uncaught_exceptions() == 0) __real__ZN4llvm4UserdlEPv(user);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
