// Guesses at what a misspelt word should have been.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace ilium::il {

/// The candidate that `word` is most likely a slip for, or nothing if none is near. Ignores case.
std::string_view closest(std::string_view word, std::span<const std::string_view> candidates);

/// "; did you mean 'name'?", with the prefix before the name, or nothing for an empty name.
std::string didYouMean(std::string_view name, std::string_view prefix = "");

/// What IL has for an instruction that other languages have.
struct Equivalent {
  std::string_view names;  ///< With blanks between.
  std::string_view mnemonic;
  std::string_view usage;  ///< Completes "use 'mnemonic' ...", if a change of name is not enough.
};

/// For a word in lower case that is no keyword. It may be null.
const Equivalent* findEquivalent(std::string_view word);

/// Names the first typographic dash or quote in UTF-8 text, and its remedy. Empty if there is none.
std::string describeLookalike(std::string_view text);

}  // namespace ilium::il
