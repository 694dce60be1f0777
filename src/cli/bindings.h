// Turns the NAME=DATA arguments of `ilium run`, and their options, into arrays on a device.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/array.h"
#include "cli/commands.h"
#include "runtime/program.h"

namespace ilium::cli {

struct Binding {
  il::Slot slot;
  Array array;
  /// Where a written slot's results go. With no file, they are printed.
  std::string path;
  FileKind fileKind = FileKind::Unknown;
  std::unique_ptr<ReplacementFile> file;
};

/// One for each slot that the kernel uses and the host binds, in the kernel's order. `threads` is
/// the extent of the launch, if the user gave it. Reads the inputs, and writes nothing.
std::vector<Binding> bindArrays(const runtime::Program& program, const runtime::Device& device,
                                const RunOptions& options, std::optional<Size> threads);

}  // namespace ilium::cli
