#pragma once

#include <map>
#include <unordered_set>

#include "il/program.h"

namespace ilium::il {

/// What the text says about its author's intent, and a Program no longer shows.
struct Notation {
  /// The bits of the literals that were written as floats, and as decimal integers.
  std::unordered_set<uint32_t> floats, decimals;
  std::map<uint32_t, Location> outputs;  ///< Where each o# is declared.
};

}  // namespace ilium::il
