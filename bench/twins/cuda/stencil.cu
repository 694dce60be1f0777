#include "common.cuh"

KERNEL stencil(const float4* __restrict__ image, float4* __restrict__ filtered, float corner,
               float edge, float centre, int width, int height) {
  int x = column(), y = row();
  int left = max(x - 1, 0), right = min(x + 1, width - 1);
  const float4* above = image + max(y - 1, 0) * width;
  const float4* middle = image + y * width;
  const float4* below = image + min(y + 1, height - 1) * width;
  float4 corners = above[left] + above[right] + below[left] + below[right];
  float4 edges = above[x] + middle[left] + middle[right] + below[x];
  filtered[y * width + x] = middle[x] * centre + (edges * edge + corners * corner);
}
