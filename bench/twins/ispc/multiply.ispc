// The lanes of a float4 are independent, so a gang takes its floats in memory order.
task void multiplyRow(const uniform float a[], const uniform float b[], uniform float product[],
                      uniform int floats) {
  uniform int64 first = (uniform int64)taskIndex * floats;
  a += first, b += first, product += first;
  for (uniform int x = 0; x < floats; x += programCount) {
    streaming_store(product + x, a[x + programIndex] * b[x + programIndex]);
  }
  memory_barrier();
}

export void multiply(const uniform float a[], const uniform float b[], uniform float product[],
                     uniform int width, uniform int height) {
  launch[height] multiplyRow(a, b, product, 4 * width);
}
