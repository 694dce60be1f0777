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

}  // namespace ilium::il
