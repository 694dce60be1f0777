#include "il/suggestions.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "support/text.h"

namespace ilium::il {
namespace {

/// Insertions, deletions, replacements and swaps of neighbours.
size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> older(b.size() + 1), previous(b.size() + 1), row(b.size() + 1);
  for (size_t j = 0; j <= b.size(); ++j) row[j] = j;
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] =
          std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string_view closest(std::string_view word, std::span<const std::string_view> candidates) {
  const std::string wanted = lowerCase(word);
  std::string_view best;
  // Among equally near names, a slip is likelier to keep the start of the word.
  std::pair<size_t, ptrdiff_t> bestScore = {std::clamp<size_t>(word.size() / 3, 1, 3), 1};
  for (const std::string_view candidate : candidates) {
    const std::string name = lowerCase(candidate);
    const std::pair score = {editDistance(wanted, name),
                             wanted.begin() - std::ranges::mismatch(wanted, name).in1};
    if (score < bestScore && score.first < word.size()) {
      bestScore = score;
      best = candidate;
    }
  }
  return best;
}

std::string didYouMean(std::string_view name, std::string_view prefix) {
  return name.empty() ? "" : fmt::format("; did you mean '{}{}'?", prefix, name);
}

}  // namespace ilium::il
