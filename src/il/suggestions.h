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

}  // namespace ilium::il
