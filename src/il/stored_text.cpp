#include "il/stored_text.h"

#include <algorithm>

#include "il/lexer.h"
#include "il/parser.h"

namespace ilium::il {
namespace {

/// The first release also took UTF-16 with no byte order mark or with broken characters, and UTF-8
/// mixed with Latin-1. None needs decoding: in text that it accepted, all beyond ASCII is a blank
/// or lies in a comment.
std::string asciiOf(std::string_view bytes) {
  const auto hasZerosFrom = [&](size_t first) {
    return bytes.size() >= 4 && bytes[first] == 0 && bytes[first + 2] == 0 &&
           bytes[1 - first] != 0 && bytes[3 - first] != 0;
  };
  const bool isBigEndian = bytes.starts_with("\xFE\xFF") || hasZerosFrom(0);
  const size_t width = isBigEndian || bytes.starts_with("\xFF\xFE") || hasZerosFrom(1) ? 2 : 1;
  std::string text;
  for (; bytes.size() >= width; bytes.remove_prefix(width)) {
    const char low = bytes[isBigEndian ? 1 : 0];
    const bool isNarrow = width == 1 || bytes[isBigEndian ? 0 : 1] == 0;
    text += isNarrow && low != 0 && (low & 0x80) == 0 ? low : ' ';
  }
  return text;
}

}  // namespace

Program parseStored(std::string_view text, std::string fileName,
                    std::vector<Diagnostic>* warnings) {
  Program program;
  try {
    program = parse(text, fileName, warnings);
  } catch (const KernelError& refusal) {
    try {
      program = parse(asciiOf(text), std::move(fileName), warnings, nullptr, Strictness::Lenient);
    } catch (const KernelError&) {
      throw KernelError(refusal);  // Its diagnostics quote the text as it is.
    }
  }
  program.isStored = true;
  return program;
}

bool stripIgnored(SuffixToken& suffix) {
  constexpr std::string_view kIgnoredArguments[] = {"prec", "precmask", "wavefrontrel",
                                                    "wavefrontabs"};
  constexpr std::string_view kIgnored[] = {"usage",  "interp", "generic",  "position",
                                           "pos",    "color",  "texcoord", "stride",
                                           "length", "access", "outline",  "resourcetype"};
  if (std::ranges::count(kIgnoredArguments, suffix.name) > 0) suffix.argumentCount = 0;
  return std::ranges::count(kIgnored, suffix.name) > 0;
}

}  // namespace ilium::il
