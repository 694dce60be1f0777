kernel void mandelbrot(global int* restrict counts, float left, float top, float step, int limit,
                       int width, int height) {
  int column = get_global_id(0), row = get_global_id(1);
  float cx = column * step + left, cy = row * step + top;
  float x = 0, y = 0;
  int count = 0;
  for (; count < limit; ++count) {
    if (x * x + y * y > 4) break;
    float next = x * x - y * y + cx;
    y = (x + x) * y + cy;
    x = next;
  }
  counts[row * width + column] = count;
}
