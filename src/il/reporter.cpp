#include "il/reporter.h"

#include <algorithm>

#include "il/limits.h"
#include "il/spelling.h"

namespace ilium::il {
namespace {

// A whole kernel may stand on one line, so only a window of it is shown.
constexpr uint32_t kShownColumns = 120;

std::string render(const Diagnostic& diagnostic, const SourceText& text, std::string_view file) {
  const Location at = diagnostic.location;
  std::string result =
      fmt::format("{}:{}:{}: {}: {}\n", file, at.line, at.column,
                  diagnostic.severity == Severity::Error ? "error" : "warning", diagnostic.message);

  const uint32_t first = at.column > kShownColumns - 20 ? at.column - kShownColumns / 2 : 1;
  const std::string_view line = text.excerpt({at.line, first}, kShownColumns);
  if (line.empty()) return result;
  const std::string_view ellipsis = first > 1 ? "..." : "";
  const std::string_view token = text.excerpt(at, kShownColumns - (at.column - first));
  const size_t length = std::ranges::find_if_not(token, isWordCharacter) - token.begin();
  return result + fmt::format("{}{}\n{}^{}\n", ellipsis, line,
                              std::string(ellipsis.size() + at.column - first, ' '),
                              std::string(std::max<size_t>(length, 1) - 1, '~'));
}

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

void Reporter::add(Severity severity, Location at, std::string message) {
  const bool isError = severity == Severity::Error;
  if (!isError && diagnostics_.size() - errors_ >= kMaxDiagnostics) return;
  for (const Diagnostic& known : diagnostics_) {
    const bool samePlace = known.location.line == at.line && known.location.column == at.column;
    if (samePlace && known.message == message) return;
  }
  diagnostics_.push_back({severity, at, std::move(message)});
  if (isError && ++errors_ == kMaxDiagnostics) throwAll();
}

void Reporter::renderAll() {
  std::ranges::stable_sort(diagnostics_, {}, [](const Diagnostic& diagnostic) {
    return std::pair(diagnostic.location.line, diagnostic.location.column);
  });
  for (Diagnostic& diagnostic : diagnostics_) {
    diagnostic.rendered = render(diagnostic, text_, fileName_);
  }
}

void Reporter::throwAll() {
  renderAll();
  std::string all;
  for (const Diagnostic& diagnostic : diagnostics_) all += diagnostic.rendered;
  if (errors_ >= kMaxDiagnostics) all += fmt::format("{}: too many errors; stopping\n", fileName_);
  all.pop_back();
  throw KernelError(all, std::move(diagnostics_));
}

std::vector<Diagnostic> Reporter::finish() {
  if (errors_ > 0) throwAll();
  renderAll();
  return std::move(diagnostics_);
}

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
