kernel void nbody(global const float4* restrict bodies, global float4* restrict accelerations,
                  float softening, int width, int height) {
  size_t i = get_global_id(1) * width + get_global_id(0);
  float4 own = bodies[i];
  float ax = 0, ay = 0, az = 0;
#pragma unroll 8
  for (int j = 0; j < width * height; ++j) {
    float4 other = bodies[j];
    float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
    float inverse = native_rsqrt(dz * dz + (dy * dy + (dx * dx + softening)));
    float pull = (inverse * inverse) * (inverse * other.w);
    ax += dx * pull;
    ay += dy * pull;
    az += dz * pull;
  }
  accelerations[i] = (float4)(ax, ay, az, 0);
}
