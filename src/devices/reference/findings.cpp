#include "devices/reference/findings.h"

#include "support/log.h"

namespace ilium::devices::reference {

std::string_view nameOf(FindingKind kind) {
  constexpr std::string_view kNames[] = {"out-of-range", "unwritten", "race", "partial-barrier"};
  return kNames[static_cast<size_t>(kind)];
}

std::string describeThread(const il::Extent& position) {
  return fmt::format("thread ({}, {}, {})", position[0], position[1], position[2]);
}

bool FindingLog::claim(FindingKind kind, il::Location location) {
  if (claimed_.size() > kMaxFindings || !claimed_.emplace(kind, location.line).second) return false;
  if (claimed_.size() <= kMaxFindings) return true;
  log(LogLevel::Warning, "{}: more than {} findings; the rest are left out", fileName_,
      kMaxFindings);
  return false;
}

void FindingLog::report(Finding finding) const {
  finding.message =
      fmt::format("{}:{}:{}: {}: {} {}", fileName_, finding.location.line, finding.location.column,
                  nameOf(finding.kind), describeThread(finding.thread), finding.message);
  log(LogLevel::Warning, "{}", finding.message);
  if (listener_) listener_(finding);
}

}  // namespace ilium::devices::reference
