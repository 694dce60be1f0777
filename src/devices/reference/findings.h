#pragma once

#include <set>
#include <string>
#include <utility>

#include "devices/reference/reference_device.h"

namespace ilium::devices::reference {

/// Passes on what the checker finds in one kernel, over all its launches.
class FindingLog {
 public:
  static constexpr size_t kMaxFindings = 50;

  FindingLog(std::string fileName, std::function<void(const Finding&)> listener)
      : fileName_(std::move(fileName)), listener_(std::move(listener)) {}

  /// Whether `claim` might succeed.
  bool isOpen(FindingKind kind, il::Location location) const {
    return claimed_.size() <= kMaxFindings && !claimed_.contains({kind, location.line});
  }

  /// Whether to `report` this: true once for each kind and place, until the cap is reached.
  bool claim(FindingKind kind, il::Location location);

  /// `finding.message` says only what happened; this adds where.
  void report(Finding finding) const;

 private:
  std::string fileName_;
  std::function<void(const Finding&)> listener_;
  std::set<std::pair<FindingKind, uint32_t>> claimed_;
};

/// Such as `thread (3, 0, 0)`.
std::string describeThread(const il::Extent& position);

}  // namespace ilium::devices::reference
