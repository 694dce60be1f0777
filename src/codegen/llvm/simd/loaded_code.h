#pragma once

#include <memory>
#include <string_view>

#include "codegen/llvm/simd/simd.h"

namespace ilium::codegen {

/// An object file from generateSimd, linked into memory of its own for as long as this lives.
class LoadedCode {
 public:
  explicit LoadedCode(std::string_view object);
  ~LoadedCode();

  SimdEntry entry() const { return entry_; }

 private:
  class Memory;
  std::unique_ptr<Memory> memory_;
  SimdEntry entry_ = nullptr;
};

}  // namespace ilium::codegen
