#pragma once

#include <initializer_list>
#include <map>

#include "il/lexer.h"

namespace ilium::il {

/// The suffixes of one declaration, by name.
class DeclarationSuffixes {
 public:
  using Names = std::initializer_list<std::string_view>;

  DeclarationSuffixes(Lexer& lexer, std::string_view keyword, Location start)
      : lexer_(lexer), keyword_(keyword), start_(start) {}

  /// Reads those that come next, and refuses any that is not listed.
  void read(Names withArguments, Names flags = {});

  bool has(std::string_view name) const { return tokens_.contains(name); }
  const SuffixToken& operator[](std::string_view name) const { return tokens_.at(name); }
  /// Fails if it is absent, and then shows `example`.
  const SuffixToken& required(std::string_view name, std::string_view example) const;
  /// Its argument, which must be among the choices. Empty if the suffix is absent.
  std::string_view chosen(std::string_view name, std::string_view what, Choices choices) const;

 private:
  Lexer& lexer_;
  std::string_view keyword_;
  Location start_;
  std::map<std::string_view, SuffixToken> tokens_;
};

}  // namespace ilium::il
