// Guesses at how long code takes, for choices that change its speed alone.
#pragma once

#include "ir/kernel.h"

namespace ilium::ir {

/// For a loop whose length is not known.
constexpr unsigned kLikelyTurns = 64;

/// In simple instructions.
inline unsigned costOf(const Node& node) { return node.has(kApproximate | kCostly) ? 32 : 1; }

}  // namespace ilium::ir
