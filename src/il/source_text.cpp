#include "il/source_text.h"

#include <algorithm>
#include <bit>

#include "support/text.h"

namespace ilium::il {
namespace {

constexpr char32_t kByteOrderMark = 0xFEFF;
constexpr char32_t kReplacement = 0xFFFD;

bool isPrintable(char32_t c) { return c >= ' ' && c < 0x7F; }
bool isContinuation(char byte) { return (byte & 0xC0) == 0x80; }

// Text pasted from web pages and word processors brings all of these.
bool isBlank(char32_t c) {
  return c == 0 || c == '\t' || c == '\v' || c == '\f' || c == 0x1A || c == 0xA0 ||
         (c >= 0x2000 && c <= 0x200B) || c == 0x202F || c == 0x3000 || c == kByteOrderMark;
}

/// A byte that starts no UTF-8 sequence is taken as Latin-1.
char32_t takeUtf8(std::string_view& bytes) {
  const auto lead = static_cast<uint8_t>(bytes.front());
  size_t length = std::countl_one(lead);
  char32_t character = lead & (0x7FU >> length);
  bool valid = length >= 2 && length <= 4 && length <= bytes.size();
  for (size_t i = 1; valid && i < length; ++i) {
    valid = isContinuation(bytes[i]);
    character = character << 6 | (bytes[i] & 0x3F);
  }
  if (!valid || character < 0x80) {
    character = lead;
    length = 1;
  }
  bytes.remove_prefix(length);
  return character;
}

}  // namespace

SourceText::SourceText(std::string_view bytes) {
  folded_.reserve(bytes.size());
  shown_.reserve(bytes.size());
  // Without a mark, UTF-16 shows in the zero halves of its first two characters.
  auto zeroFrom = [&](size_t i) {
    return bytes.size() >= 4 && !bytes[i] && !bytes[i + 2] && bytes[1 - i] && bytes[3 - i];
  };
  const bool little = bytes.starts_with("\xFF\xFE") || zeroFrom(1);
  const bool big = bytes.starts_with("\xFE\xFF") || zeroFrom(0);
  if (!little && !big) {
    while (!bytes.empty()) {
      const size_t plain = std::ranges::find_if_not(
                               bytes, [](char c) { return isPrintable(static_cast<uint8_t>(c)); }) -
                           bytes.begin();
      appendPrintable(bytes.substr(0, plain));
      bytes.remove_prefix(plain);
      if (!bytes.empty()) append(takeUtf8(bytes));
    }
    return;
  }
  for (size_t i = 0; i + 1 < bytes.size(); i += 2) {
    append(static_cast<uint8_t>(bytes[i + big]) | static_cast<uint8_t>(bytes[i + little]) << 8);
  }
}

void SourceText::appendPrintable(std::string_view run) {
  afterCarriageReturn_ &= run.empty();
  shown_ += run;
  folded_ += lowerCase(run);
}

void SourceText::append(char32_t c) {
  const bool secondOfPair = c == '\n' && afterCarriageReturn_;
  afterCarriageReturn_ = c == '\r';
  if (secondOfPair || (c == kByteOrderMark && folded_.empty())) return;

  if (c == '\r' || c == '\n') {
    folded_ += '\n';
    shown_ += '\n';
    lineStarts_.push_back(folded_.size());
    return;
  }
  if (isBlank(c)) c = ' ';
  if (isPrintable(c)) return appendPrintable(std::string(1, static_cast<char>(c)));
  // Control characters must not reach a terminal.
  if (c < 0xA0 || (c >= 0xD800 && c < 0xE000) || c > 0xFFFF) c = kReplacement;
  folded_ += kForeign;
  if (c >= 0x800) shown_ += static_cast<char>(0xE0 | c >> 12);
  shown_ += static_cast<char>(c >= 0x800 ? 0x80 | (c >> 6 & 0x3F) : 0xC0 | c >> 6);
  shown_ += static_cast<char>(0x80 | (c & 0x3F));
  leads_.emplace_back(folded_.size() - 1, shown_.size() - folded_.size());
}

size_t SourceText::shownPosition(size_t folded) const {
  const auto next =
      std::ranges::partition_point(leads_, [&](auto lead) { return lead.first < folded; });
  return folded + (next == leads_.begin() ? 0 : std::prev(next)->second);
}

std::string_view SourceText::excerpt(Location from, size_t length) const {
  if (from.line == 0 || from.line > lineStarts_.size()) return {};
  const size_t end = from.line < lineStarts_.size() ? lineStarts_[from.line] - 1 : folded_.size();
  const size_t first = std::min(size_t{lineStarts_[from.line - 1]} + from.column - 1, end);
  const size_t start = shownPosition(first);
  return shown().substr(start, shownPosition(first + std::min(length, end - first)) - start);
}

}  // namespace ilium::il
