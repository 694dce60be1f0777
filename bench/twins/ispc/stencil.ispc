#define ROWS_PER_TASK 16

#define FILTER(left, x, right)                                              \
  (row[x] * centre + ((above[x] + row[left] + row[right] + below[x]) * edge + \
                      (above[left] + above[right] + below[left] + below[right]) * corner))

// The lanes of a float4 are independent, so a gang takes its floats in memory order.
task void filterRows(const uniform float image[], uniform float filtered[], uniform float corner,
                     uniform float edge, uniform float centre, uniform int floats,
                     uniform int height) {
  for (uniform int y = taskIndex * ROWS_PER_TASK; y < (taskIndex + 1) * ROWS_PER_TASK; ++y) {
    const uniform float* uniform above = image + max(y - 1, 0) * floats;
    const uniform float* uniform row = image + y * floats;
    const uniform float* uniform below = image + min(y + 1, height - 1) * floats;
    for (uniform int first = 0; first < floats; first += programCount) {
      int x = first + programIndex;
      if (first > 0 && first + programCount < floats) {
        streaming_store(filtered + y * floats + first, FILTER(x - 4, x, x + 4));
      } else {
        int left = x < 4 ? x : x - 4, right = x + 4 < floats ? x + 4 : x;
        streaming_store(filtered + y * floats + first, FILTER(left, x, right));
      }
    }
  }
  memory_barrier();
}

export void stencil(const uniform float image[], uniform float filtered[], uniform float corner,
                    uniform float edge, uniform float centre, uniform int width,
                    uniform int height) {
  launch[height / ROWS_PER_TASK] filterRows(image, filtered, corner, edge, centre, 4 * width, height);
}
