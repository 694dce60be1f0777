#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT ON  // as dmad is fused in both modes

kernel void dgemm(global const double4* restrict a, global const double4* restrict b,
                  global double4* restrict c, int depth, int width, int height) {
  size_t x = get_global_id(0), y = get_global_id(1);
  a += y;
  b += x;
  double4 s0 = 0, s1 = 0, s2 = 0, s3 = 0;
#pragma unroll 4
  for (int k = 0; k < depth; ++k, a += height, b += width) {
    double4 column = *a, row = *b;
    s0 += column.x * row;
    s1 += column.y * row;
    s2 += column.z * row;
    s3 += column.w * row;
  }
  c += 4 * y * width + x;
  c[0] = s0, c[width] = s1, c[2 * width] = s2, c[3 * width] = s3;
}
