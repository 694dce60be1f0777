#include "codegen/source/comments.h"

#include <fmt/format.h>

#include <algorithm>

namespace ilium::codegen::source {

std::string commentSafe(std::string_view text) {
  constexpr size_t kMaxLength = 80;
  std::string safe;
  for (const char letter : text) {
    // A backslash joins lines, and so does the trigraph that starts with two question marks.
    const bool isPlain =
        letter > ' ' && letter <= '~' && letter != '\\' && !(letter == '?' && safe.ends_with('?'));
    if (isPlain) safe += letter;
    if (!isPlain && !safe.empty() && !safe.ends_with(' ')) safe += ' ';
    if (safe.size() > kMaxLength) return safe + "...";
  }
  if (safe.ends_with(' ')) safe.pop_back();
  return safe;
}

LineComments::LineComments(std::string_view ilText) {
  while (!ilText.empty()) {
    const size_t end = std::min(ilText.find_first_of("\r\n"), ilText.size());
    lines_.push_back(ilText.substr(0, end));
    ilText.remove_prefix(std::min(end + (ilText.substr(end, 2) == "\r\n" ? 2 : 1), ilText.size()));
  }
}

std::string LineComments::of(uint32_t line) const {
  if (line > lines_.size()) return fmt::format("// line {}", line);
  return fmt::format("// line {}: {}", line, commentSafe(lines_[line - 1]));
}

}  // namespace ilium::codegen::source
