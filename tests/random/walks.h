#pragma once

#include "random/writer.h"

namespace ilium::random {

/// A loop of the kind that matrix products have: a counter walks along input 0, and plain products
/// of what it finds are summed. The compiler has faster copies of such loops.
void writeWalk(Writer& writer);

/// A loop with more sums than a CPU has registers, as in a blocked matrix product. The compiler
/// gives such a kernel fewer components.
void writeBlockProduct(Writer& writer);

}  // namespace ilium::random
