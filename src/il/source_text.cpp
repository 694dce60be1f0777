#include "il/source_text.h"

#include <algorithm>
#include <bit>

#include "il/spelling.h"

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
    lineStarts_.push_back(shown_.size());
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
}

std::string_view SourceText::excerpt(Location from, size_t length) const {
  if (from.line == 0 || from.line > lineStarts_.size()) return {};
  auto after = [&](size_t position, size_t characters) {
    for (; characters > 0 && position < shown_.size() && shown_[position] != '\n'; --characters) {
      ++position;
      while (position < shown_.size() && isContinuation(shown_[position])) ++position;
    }
    return position;
  };
  const size_t start = after(lineStarts_[from.line - 1], from.column - 1);
  return std::string_view(shown_).substr(start, after(start, length) - start);
}

}  // namespace ilium::il
