// Reading a kernel's file.
#pragma once

#include <memory>
#include <string>

#include "binding/kernel.h"
#include "platform/file.h"

namespace ilium::cli {

/// What a KERNEL argument names: a file, `-` for standard input, or FILE:LINE.
struct KernelPlace {
  Path path;
  std::string name;  ///< For messages.
  std::optional<uint32_t> line;

  std::string read() const;
};

KernelPlace kernelPlace(const std::string& argument);

/// Prints the warnings, and throws il::KernelError if the text has errors. `text` receives the
/// file's contents.
binding::Kernel readKernel(const std::string& argument, std::string* text = nullptr);

inline std::shared_ptr<const il::Program> loadKernel(const std::string& argument,
                                                     std::string* text = nullptr) {
  return readKernel(argument, text).program;
}

using il::KernelFacts;
using il::SlotForm;

}  // namespace ilium::cli
