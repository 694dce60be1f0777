#pragma once

#include <string>

#include "codegen/llvm/common/failure.h"

namespace llvm {
class LLVMContext;
class Module;
class TargetMachine;
}  // namespace llvm

namespace ilium::codegen {

enum class Output { Object, Assembly, LlvmIr };

/// One module and the machine that it is for. Each has its own LLVM context, so any number may be
/// at work at once.
class Backend {
 public:
  Backend(const std::string& triple, const std::string& processor, const std::string& features);
  ~Backend();

  llvm::Module& module() { return *module_; }

  /// Cleans the module up and translates it.
  std::string finish(Output output);

 private:
  void cleanUp();

  LlvmOwned<llvm::LLVMContext> context_;
  LlvmOwned<llvm::TargetMachine> machine_;
  LlvmOwned<llvm::Module> module_;
  std::string errors_;
};

}  // namespace ilium::codegen
