// Loads, stores and atomics whose results depend on a wavefront's running in lock step. They may
// stand anywhere in a kernel with tiled memory. All that they read goes into kChecksum.
#pragma once

#include "random/writer.h"

namespace ilium::random {

/// Writes an exchange in place, a chain of atomics, or single accesses that meet other statements.
void writeLockStepStatement(Writer& writer);

/// Reads back the thread's cells in LDS and GDS, which are not compared themselves.
void writeReadBack(Writer& writer);

}  // namespace ilium::random
