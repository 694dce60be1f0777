// Recognises how a kernel's threads synchronise through memory, from what its values depend on.
// This steers the checker's reports and the order in which wavefronts run. No mark relies on it.
#pragma once

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "devices/reference/dependence_graph.h"

namespace ilium::devices::reference {

/// What the read of memory in one step is for.
struct Purpose {
  /// A loop repeats it, at one address, until it finds what it waits for: a lock or a flag.
  bool polls = false;
  /// It fetches the comparand of a compare-exchange, which catches a stale value.
  bool guesses = false;
  /// Later accesses depend on what it finds, so they follow whatever came before that was written.
  bool acquires = false;
};

class Idioms {
 public:
  explicit Idioms(const Code& code);

  Purpose purposeOf(uint32_t step) const { return purposes_[step]; }
  /// Whether what a loop reads from memory can decide when it ends.
  bool mayWait(uint32_t loopStep) const { return mayWait_[loopStep]; }
  /// Whether anything could acquire what a plain store or an atomic releases.
  bool storesRelease() const { return storesRelease_; }
  bool atomicsRelease() const { return atomicsRelease_; }

  /// Whether a stored component may be computed from what a step has read.
  bool feeds(uint32_t readStep, StoredComponent component) const;

 private:
  void classify(const Code& code, const DependenceGraph::Loop& loop);
  void addPeeledPolls(const Code& code, const std::set<uint32_t>& steering);

  DependenceGraph graph_;
  std::vector<Purpose> purposes_;
  std::vector<bool> mayWait_;
  bool storesRelease_ = false;
  bool atomicsRelease_ = false;
  mutable std::map<std::pair<uint32_t, StoredComponent>, bool> feeds_;  ///< Answers so far.
};

}  // namespace ilium::devices::reference
