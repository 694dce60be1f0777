kernel void multiply(global const float4* restrict a, global const float4* restrict b,
                     global float4* restrict product, int width, int height) {
  size_t i = get_global_id(1) * width + get_global_id(0);
  product[i] = a[i] * b[i];
}
