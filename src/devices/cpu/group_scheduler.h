#pragma once

#include <atomic>

#include "compiler/compiler.h"
#include "devices/launch.h"

namespace ilium::devices {

/// Runs a compute launch whose wavefronts may wait for each other. Groups start in order. A worker
/// whose groups all keep yielding starts another, as long as a Radeon would have had room for it.
class GroupScheduler {
 public:
  /// An HD 5870 held eight groups on each of its 20 SIMDs.
  static constexpr uint64_t kResidentGroups = 160;

  GroupScheduler(const compiler::Artifact& artifact, codegen::SimdEntry entry, const Launch& launch,
                 const std::byte* arguments, const std::atomic<bool>* stop, unsigned workers);

  uint64_t groups() const { return groups_; }
  /// Each worker calls this once. It returns when no group is left to start, and its own have
  /// ended.
  void work();

 private:
  class Group;

  /// The groups that a worker has taken from the launch and not yet started.
  struct Claim {
    uint64_t next = 0, end = 0;
  };

  void takeGroups();
  bool startNext(Group& group, Claim& claim);
  bool takeRoom();

  const compiler::Artifact& artifact_;
  const codegen::SimdEntry entry_;
  const Launch& launch_;
  const std::byte* const arguments_;
  const std::atomic<bool>* const stop_;
  const uint64_t groups_;
  std::atomic<uint64_t> nextGroup_ = 0;
  std::atomic<int64_t> spareRoom_;  ///< For groups beyond the first of each worker.
  const uint64_t groupsPerClaim_;
  std::atomic<bool> hasFailed_ = false;
};

}  // namespace ilium::devices
