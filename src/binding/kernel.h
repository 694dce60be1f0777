// A kernel as the command line and Python take it: found in its file, checked, and with a
// signature.
#pragma once

#include <memory>

#include "binding/signature.h"
#include "il/diagnostics.h"

namespace ilium::binding {

struct Kernel {
  std::shared_ptr<const il::Program> program;
  Signature signature;
  std::vector<il::Diagnostic> warnings;
  std::string text;  ///< Only for a kernel that was inside another file: its own text.
};

/// A file that is IL, or that has kernels in Markdown fences or in string literals of C or C++.
/// Positions in messages and in the program are the file's.
class KernelFile {
 public:
  /// `contents` must outlive it.
  KernelFile(std::string_view contents, std::string name)
      : contents_(contents), name_(std::move(name)) {}

  /// The only kernel, or that at `line`. If there are several, the error says how to choose, by
  /// `choosing`, a format for the name and a line. Throws il::KernelError for faulty text.
  Kernel read(std::optional<uint32_t> line, std::string_view choosing) const;

  /// For text from a pickle, as il::parseStored reads it. It has no warnings.
  Kernel readStored() const;

  /// The errors and warnings of all its kernels, or of that at `line`.
  std::vector<il::Diagnostic> check(std::optional<uint32_t> line) const;

 private:
  std::string_view contents_;
  std::string name_;
};

}  // namespace ilium::binding
