// Reading a kernel's file, and the facts about a kernel that the commands show or act on.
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

/// Such as `2D input` or `raw UAV`.
std::string describeSlot(const il::Program& program, const il::Slot& slot);

}  // namespace ilium::cli
