kernel void transpose(global const float* restrict matrix, global float* restrict transposed,
                      int width, int height) {
  size_t x = get_global_id(0), y = get_global_id(1);
  transposed[y * width + x] = matrix[x * height + y];
}
