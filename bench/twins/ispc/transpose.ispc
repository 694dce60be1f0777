#define TILE (TARGET_WIDTH > 16 ? TARGET_WIDTH : 16)  // whole cache lines

// Reads TILE rows from end to end, and writes whole lines.
task void transposeRows(const uniform float matrix[], uniform float transposed[],
                        uniform int width, uniform int height) {
  matrix += taskIndex * TILE * height;
  transposed += taskIndex * TILE;
  for (uniform int top = 0; top < height; top += TILE) {
    // Rows a power of two apart evict each other, so the gathers read a compact copy.
    uniform float tile[TILE * TILE];
    for (uniform int x = 0; x < TILE; ++x) {
      foreach (y = 0 ... TILE) tile[x * TILE + y] = matrix[x * height + top + y];
    }
    for (uniform int y = 0; y < TILE; ++y) {
      for (uniform int x = 0; x < TILE; x += programCount) {
        streaming_store(transposed + (top + y) * width + x, tile[(x + programIndex) * TILE + y]);
      }
    }
  }
  memory_barrier();
}

export void transpose(const uniform float matrix[], uniform float transposed[], uniform int width,
                      uniform int height) {
  launch[width / TILE] transposeRows(matrix, transposed, width, height);
}
