#include "common.cuh"

KERNEL nbody(const float4* __restrict__ bodies, float4* __restrict__ accelerations, float softening,
             int width, int height) {
  int i = row() * width + column();
  float4 own = bodies[i], sum = {};
#pragma unroll 16
  for (int j = 0; j < width * height; ++j) {
    float4 other = bodies[j];
    float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
    float inverse = rsqrtf(dz * dz + (dy * dy + (dx * dx + softening)));
    float pull = (inverse * inverse) * (inverse * other.w);
    sum.x += dx * pull;
    sum.y += dy * pull;
    sum.z += dz * pull;
  }
  accelerations[i] = sum;
}
