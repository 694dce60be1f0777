// Reading a kernel's file, and the facts about a kernel that the commands show or act on.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "il/diagnostics.h"
#include "il/interface.h"

namespace ilium::cli {

/// Throws il::KernelError if the text has errors.
il::Program parseKernelFile(const std::string& path, std::vector<il::Diagnostic>& warnings,
                            std::string* text = nullptr);

/// Likewise, and prints the warnings. `text` receives the file's contents.
std::shared_ptr<const il::Program> loadKernel(const std::string& path, std::string* text = nullptr);

struct KernelFacts {
  size_t instructions = 0;  ///< With macros expanded, and each function counted once.
  size_t temporaries = 0;
  size_t indexedElements = 0;
  size_t ldsBytes = 0;  ///< For a group.
  bool usesDoubles = false;
  bool uses64BitIntegers = false;
};

KernelFacts factsOf(const il::Program& program);

/// How a kernel addresses a slot.
enum class SlotForm {
  Image,     ///< Elements of the bound format, by x and y
  Row,       ///< The same, by x alone
  Memory,    ///< Bytes, whatever the format
  Internal,  ///< The device supplies it.
};

SlotForm formOf(const il::Program& program, const il::Slot& slot);

/// Such as `2D input` or `raw UAV`.
std::string describeSlot(const il::Program& program, const il::Slot& slot);

}  // namespace ilium::cli
