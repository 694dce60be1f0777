// Which values of a kernel may depend on which, on any path. Calls are followed into their
// functions, so a step may have several nodes.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "devices/reference/code.h"

namespace ilium::devices::reference {

/// The step of a store, and a component of what it stores.
using StoredComponent = std::pair<uint32_t, unsigned>;

struct DependenceGraph {
  using Id = uint32_t;
  using Ids = std::vector<Id>;
  /// The node of whatever no instruction computes: literals, ids, and unwritten registers.
  static constexpr Id kConstant = 0;

  struct Node {
    enum class Kind : uint8_t {
      Computed,
      Read,      ///< What a load or an atomic finds in memory.
      Merged,    ///< Any of the values that a block gives a register, or the one from before it.
      Decision,  ///< Its inputs are the conditions that choose the path through a block.
    };

    Kind kind = Kind::Computed;
    uint32_t step = 0;
    Ids inputs;
    Id decision = kConstant;  ///< Of a Merged node, that of its block.
  };

  /// Its nodes run from `decision` up to `end`.
  struct Loop {
    uint32_t step = 0;
    Id decision = kConstant;
    Id end = kConstant;
  };

  std::vector<Node> nodes;
  std::vector<Loop> loops;
  /// Values that steer later accesses: conditions, the addresses of loads, and what goes to LDS,
  /// where the rest of the group may act on it.
  Ids steering;
  Ids comparands;  ///< Of compare-exchanges.
  std::map<StoredComponent, Ids> stored;
};

DependenceGraph dependencesOf(const Code& code);

}  // namespace ilium::devices::reference
