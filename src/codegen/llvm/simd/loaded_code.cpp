#include "codegen/llvm/simd/loaded_code.h"

#include <llvm/ExecutionEngine/RTDyldMemoryManager.h>
#include <llvm/ExecutionEngine/RuntimeDyld.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/Memory.h>

#include <cmath>
#include <cstring>

#include "codegen/llvm/common/failure.h"
#include "support/error.h"

namespace ilium::codegen {

using Pages = llvm::sys::Memory;

/// One mapping for all sections, so that 32-bit offsets reach between them. Kernels have no
/// writable data, so all of it ends up read-only.
class LoadedCode::Memory : public llvm::RTDyldMemoryManager {
 public:
  bool needsToReserveAllocationSpace() override { return true; }

  void reserveAllocationSpace(uintptr_t code, llvm::Align codeAlignment, uintptr_t constants,
                              llvm::Align constantAlignment, uintptr_t data,
                              llvm::Align dataAlignment) override {
    const size_t padding =
        codeAlignment.value() + constantAlignment.value() + dataAlignment.value();
    std::error_code error;
    block_ = llvm::sys::OwningMemoryBlock(Pages::allocateMappedMemory(
        code + constants + data + padding, nullptr, Pages::MF_READ | Pages::MF_WRITE, error));
    if (error) fail(ErrorKind::OutOfMemory, "no memory for a kernel's code: {}", error.message());
  }

  uint8_t* allocateCodeSection(uintptr_t bytes, unsigned alignment, unsigned /*id*/,
                               llvm::StringRef /*name*/) override {
    const size_t start = llvm::alignTo(used_, std::max(alignment, 1U));
    used_ = start + bytes;
    if (used_ > block_.allocatedSize())
      fail(ErrorKind::Internal, "a kernel's code outgrew its memory");
    return static_cast<uint8_t*>(block_.base()) + start;
  }

  uint8_t* allocateDataSection(uintptr_t bytes, unsigned alignment, unsigned id,
                               llvm::StringRef name, bool /*readOnly*/) override {
    return allocateCodeSection(bytes, alignment, id, name);
  }

  bool finalizeMemory(std::string* /*error*/) override {
    protectionError =
        Pages::protectMappedMemory(block_.getMemoryBlock(), Pages::MF_READ | Pages::MF_EXEC);
    return static_cast<bool>(protectionError);
  }

  void registerEHFrames(uint8_t* /*address*/, uint64_t /*loadAddress*/, size_t /*bytes*/) override {
  }
  void deregisterEHFrames() override {}

  // A processor with no fused multiply-add calls the C library for it.
  uint64_t getSymbolAddress(const std::string& name) override {
    if (name == "fmaf") return reinterpret_cast<uint64_t>(&::fmaf);
    if (name == "fma")
      return reinterpret_cast<uint64_t>(static_cast<double (*)(double, double, double)>(&std::fma));
    fail(ErrorKind::Internal, "generated code calls '{}'", name);
  }

  std::error_code protectionError;

 private:
  llvm::sys::OwningMemoryBlock block_;
  size_t used_ = 0;
};

LoadedCode::LoadedCode(std::string_view object) : memory_(std::make_unique<Memory>()) {
  makeLlvmThrow();
  auto file = llvm::object::ObjectFile::createObjectFile(llvm::MemoryBufferRef(object, "kernel"));
  if (!file) fail(ErrorKind::Internal, "bad object code: {}", llvm::toString(file.takeError()));
  const LlvmOwned<llvm::RuntimeDyld> linker(new llvm::RuntimeDyld(*memory_, *memory_));
  linker->loadObject(**file);
  if (!linker->hasError()) linker->finalizeWithMemoryManagerLocking();
  if (linker->hasError())
    fail(ErrorKind::Internal, "cannot link a kernel: {}", linker->getErrorString().str());
  if (memory_->protectionError) {
    fail(ErrorKind::System, "the system forbids executable memory: {}",
         memory_->protectionError.message());
  }
  entry_ = reinterpret_cast<SimdEntry>(linker->getSymbolLocalAddress(kSimdEntryName));
}

LoadedCode::~LoadedCode() = default;

}  // namespace ilium::codegen
