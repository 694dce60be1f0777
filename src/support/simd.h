#pragma once

namespace ilium {

/// The fewest lanes that a CPU's vector is shortened to, for a narrow domain or a small group.
constexpr unsigned kShortestVector = 4;

}  // namespace ilium
