// Kernels inside other files: in a Markdown code fence, or in string literals of C or C++.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "il/source_text.h"

namespace ilium::il {

class EmbeddedKernel {
 public:
  /// Adds one byte of UTF-8, which stands at that place in the file.
  void append(char byte, Location at);

  const std::string& text() const { return text_; }

  /// From a place in `text` to the same place in the file.
  Location inFile(Location at) const;
  void moveIntoFile(Program& program) const;

  uint32_t firstLine() const { return places_.front().front().line; }
  uint32_t lastLine() const { return last_.line; }

  /// Of a macro or a directive that stops the literals before the kernel's end.
  std::optional<Location> cutAt;

 private:
  std::string text_;
  std::vector<std::vector<Location>> places_ = {{}};  ///< Of each character, by line.
  Location last_;
};

/// The fenced blocks and the runs of adjacent string literals that start as a kernel does.
std::vector<EmbeddedKernel> findEmbeddedKernels(const SourceText& file);

}  // namespace ilium::il
