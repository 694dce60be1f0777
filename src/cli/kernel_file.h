// Reading a kernel's file.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "il/diagnostics.h"
#include "il/facts.h"

namespace ilium::cli {

/// Throws il::KernelError if the text has errors.
il::Program parseKernelFile(const std::string& path, std::vector<il::Diagnostic>& warnings,
                            std::string* text = nullptr);

/// Likewise, and prints the warnings. `text` receives the file's contents.
std::shared_ptr<const il::Program> loadKernel(const std::string& path, std::string* text = nullptr);

using il::KernelFacts;
using il::SlotForm;

}  // namespace ilium::cli
