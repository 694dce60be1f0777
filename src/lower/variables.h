#pragma once

#include <unordered_map>
#include <vector>

#include "lower/components.h"

namespace ilium::lower {

/// IR variables, named by any key. Between two points of control flow their values are passed
/// straight on, so that only what crosses control flow becomes a Get or a Set.
class Variables {
 public:
  explicit Variables(Builder& build) : build_(build) {}

  Value get(uint64_t key, ir::Type type = ir::Type::B32);
  void set(uint64_t key, Value value);

  /// Call before a jump that the code after it may not take.
  void publish();
  /// Call before a region begins or ends.
  void publishAndForget();

 private:
  struct Entry {
    uint64_t number = 0;
    uint64_t stretch = 0;  ///< The one in which `value` holds.
    Value value = nullptr;
    bool isPublished = true;
  };

  Entry& entryOf(uint64_t key);

  Builder& build_;
  std::unordered_map<uint64_t, Entry> entries_;
  std::vector<Entry*> unpublished_;
  uint64_t stretch_ = 1;
};

}  // namespace ilium::lower
