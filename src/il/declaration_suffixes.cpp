#include "il/declaration_suffixes.h"

#include <algorithm>

#include "il/suggestions.h"

namespace ilium::il {
namespace {

constexpr std::string_view kFormats[] = {"float", "sint", "uint",  "unorm",
                                         "snorm", "srgb", "mixed", "unknown"};

bool sameArguments(const SuffixToken& a, const SuffixToken& b) {
  return std::ranges::equal(a.arguments, b.arguments, {}, &Token::text, &Token::text);
}

}  // namespace

void DeclarationSuffixes::read(Names withArguments, Names flags) {
  while (const std::optional<SuffixToken> suffix = lexer_.suffix()) {
    if (std::ranges::count(flags, suffix->name) > 0) {
      lexer_.requireNoArgument(*suffix);
    } else if (std::ranges::count(withArguments, suffix->name) == 0) {
      std::vector<std::string_view> allowed = withArguments;
      allowed.insert(allowed.end(), flags);
      lexer_.fail(suffix->location, "unknown suffix '_{}' on '{}'{}", suffix->name, keyword_,
                  didYouMean(closest(suffix->name, allowed), "_"));
    }
    if (suffix->name.starts_with("fmt")) {
      lexer_.choice(lexer_.argument(*suffix), "format", kFormats);
    } else if (!sameArguments(tokens_.try_emplace(suffix->name, *suffix).first->second, *suffix)) {
      lexer_.refuseRepeated(*suffix);
      tokens_[suffix->name] = *suffix;
    }
  }
}

const SuffixToken& DeclarationSuffixes::required(std::string_view name,
                                                 std::string_view example) const {
  if (!has(name)) lexer_.fail(start_, "'{}' needs {}", keyword_, example);
  return tokens_.at(name);
}

std::string_view DeclarationSuffixes::chosen(std::string_view name, std::string_view what,
                                             Choices choices) const {
  if (!has(name)) return {};
  return choices[lexer_.choice(lexer_.argument(tokens_.at(name)), what, choices)];
}

}  // namespace ilium::il
