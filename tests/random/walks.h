#pragma once

#include "random/writer.h"

namespace ilium::random {

/// A loop of the kind that matrix products have: a counter walks along input 0, and plain products
/// of what it finds are summed. The compiler has faster copies of such loops.
void writeWalk(Writer& writer);

}  // namespace ilium::random
