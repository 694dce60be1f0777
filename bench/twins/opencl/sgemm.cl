kernel void sgemm(global const float4* restrict a, global const float4* restrict b,
                  global float4* restrict c0, global float4* restrict c1,
                  global float4* restrict c2, global float4* restrict c3,
                  global float4* restrict c4, global float4* restrict c5,
                  global float4* restrict c6, global float4* restrict c7, int depth, int width,
                  int height) {
  size_t x = get_global_id(0), y = get_global_id(1);
  a += 2 * y;
  b += x;
  float4 s0 = 0, s1 = 0, s2 = 0, s3 = 0, s4 = 0, s5 = 0, s6 = 0, s7 = 0;
#pragma unroll 4
  for (int k = 0; k < depth; ++k, a += 2 * height, b += width) {
    float4 upper = a[0], lower = a[1], row = *b;
    s0 += upper.x * row;
    s1 += upper.y * row;
    s2 += upper.z * row;
    s3 += upper.w * row;
    s4 += lower.x * row;
    s5 += lower.y * row;
    s6 += lower.z * row;
    s7 += lower.w * row;
  }
  size_t i = y * width + x;
  c0[i] = s0, c1[i] = s1, c2[i] = s2, c3[i] = s3;
  c4[i] = s4, c5[i] = s5, c6[i] = s6, c7[i] = s7;
}
