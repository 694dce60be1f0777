#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ilium::codegen::source {

/// Any text, made fit for the rest of a `//` comment: short, and with nothing in it that could end
/// the comment or carry it on to the next line.
std::string commentSafe(std::string_view text);

/// Comments that point back to the IL.
class LineComments {
 public:
  /// With no text, a comment gives only the line's number.
  explicit LineComments(std::string_view ilText);

  std::string of(uint32_t line) const;

 private:
  std::vector<std::string_view> lines_;
};

}  // namespace ilium::codegen::source
