task void accelerateGang(uniform float bodies[], uniform float accelerations[],
                         uniform float softening, uniform int count) {
  uniform int first = 4 * taskIndex * programCount;
  float x, y, z, mass, ax = 0, ay = 0, az = 0;
  aos_to_soa4(bodies + first, &x, &y, &z, &mass);
#pragma unroll 4
  for (const uniform float* uniform other = bodies; other < bodies + 4 * count; other += 4) {
    float dx = other[0] - x, dy = other[1] - y, dz = other[2] - z;
    float inverse = rsqrt(dz * dz + (dy * dy + (dx * dx + softening)));
    float pull = (inverse * inverse) * (inverse * other[3]);
    ax += dx * pull;
    ay += dy * pull;
    az += dz * pull;
  }
  soa_to_aos4(ax, ay, az, 0.f, accelerations + first);
}

export void nbody(uniform float bodies[], uniform float accelerations[], uniform float softening,
                  uniform int width, uniform int height) {
  launch[width * height / programCount]
      accelerateGang(bodies, accelerations, softening, width * height);
}
