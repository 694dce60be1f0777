task void mandelbrotRow(uniform int counts[], uniform float left, uniform float top,
                        uniform float step, uniform int limit, uniform int width) {
  uniform int row = taskIndex;
  uniform float cy = row * step + top;
  foreach (column = 0 ... width) {
    float cx = column * step + left, x = 0, y = 0;
    int count = 0;
    // Points that have escaped run on, which keeps masks off the critical path.
    bool inside = true;
    for (uniform int n = 0; n < limit; ++n) {
      float xx = x * x, yy = y * y;
      inside &= xx + yy <= 4;
      if (!any(inside)) break;
      y = (x + x) * y + cy;
      x = xx - yy + cx;
      count = select(inside, count + 1, count);
    }
    counts[row * width + column] = count;
  }
}

export void mandelbrot(uniform int counts[], uniform float left, uniform float top,
                       uniform float step, uniform int limit, uniform int width,
                       uniform int height) {
  launch[height] mandelbrotRow(counts, left, top, step, limit, width);
}
