kernel void stencil(global const float4* restrict image, global float4* restrict filtered,
                    float corner, float edge, float centre, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  int left = max(x - 1, 0), right = min(x + 1, width - 1);
  global const float4* above = image + max(y - 1, 0) * width;
  global const float4* row = image + y * width;
  global const float4* below = image + min(y + 1, height - 1) * width;
  float4 corners = above[left] + above[right] + below[left] + below[right];
  float4 edges = above[x] + row[left] + row[right] + below[x];
  filtered[y * width + x] = row[x] * centre + (edges * edge + corners * corner);
}
