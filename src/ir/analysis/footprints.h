#pragma once

#include <unordered_map>
#include <vector>

#include "ir/analysis/addresses.h"

namespace ilium::ir {

/// The bytes that an access touches within its element.
uint16_t byteMaskOf(const Node& access);

/// The bytes of local memory that each thread of a group touches in one access.
struct Footprint {
  static constexpr int32_t kNowhere = -1;

  std::vector<int32_t> offsets;  ///< Of each thread's element, or kNowhere.
  uint16_t byteMask = 0;         ///< The bytes within the element.
  bool certain = true;           ///< Else some of these threads may not reach the access.
};

/// A group's size is known, and its addresses mostly depend on nothing but the thread's number, so
/// this finds footprints by working them out for every thread.
class Footprints {
 public:
  explicit Footprints(const Kernel& kernel);

  /// Null if the address depends on more than the thread's number.
  const Footprint* of(const Node& access) const;

 private:
  void visit(const Region& region, const std::vector<bool>& active, bool certain);
  void record(const Node& access, const std::vector<bool>& active, bool certain);

  const Kernel& kernel_;
  AddressAnalysis addresses_;
  bool passedJump_ = false;
  std::unordered_map<Value, Footprint> footprints_;
};

}  // namespace ilium::ir
