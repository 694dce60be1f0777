// Memory of which each wavefront has a tile to itself, and addresses within a tile. Whatever a
// wavefront does there is ordered by lock step alone.
#pragma once

#include "random/writer.h"

namespace ilium::random {

/// Adds the tiled memory of a compute kernel, and the table of a permutation of its threads.
void planTilings(Dice& dice, Plan& plan);

/// Which of a tile's positions a wavefront's threads go to.
enum class Spread : uint8_t {
  Own,
  Permuted,  ///< No two go to the same.
  Gathered,  ///< Any number go to the same.
  Chased,    ///< As Gathered, but by what the thread has loaded. It may be uncertain.
};

/// How far an access lies from the first cell of its position. It is the same for all threads.
struct Displacement {
  uint32_t row = 0;
  uint32_t positions = 0;
  uint32_t cells = 0;
  uint32_t bytes = 0;
  bool rowVaries = false;      ///< The row also depends on the group or on a loop's counter.
  bool positionsVary = false;  ///< Likewise.
};

/// Mostly none, or a small step that just reaches a neighbour's cells.
Displacement anyDisplacement(Writer& writer, const Tiling& tiling);

/// Returns a temporary whose x is a position in the thread's tile.
uint32_t writePosition(Writer& writer, const Tiling& tiling, Spread spread);

/// Returns a temporary with the address in x, and the row or the offset in a structure in y.
uint32_t writeTileAddress(Writer& writer, const Tiling& tiling, const Buffer& view,
                          uint32_t position, const Displacement& displacement);

}  // namespace ilium::random
