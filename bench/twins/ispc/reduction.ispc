#define GROUPS_PER_TASK 8

// A group runs on one core, so each barrier is the end of a loop.
task void reduceGroups(uniform float values[], uniform float sums[]) {
  for (uniform int n = 0; n < GROUPS_PER_TASK; ++n) {
    uniform int group = taskIndex * GROUPS_PER_TASK + n;
    uniform float* uniform own = values + (uniform int64)group * 8192;
    uniform float lanes[1024], partial[256];
    foreach (i = 0 ... 1024) lanes[i] = own[i];
    for (uniform int step = 1; step < 8; ++step) {
      foreach (i = 0 ... 1024) lanes[i] += own[step * 1024 + i];
    }
    for (uniform int id = 0; id < 256; id += programCount) {
      float x, y, z, w;
      aos_to_soa4(lanes + 4 * id, &x, &y, &z, &w);
      partial[id + programIndex] = (x + z) + (y + w);
    }
    for (uniform int active = 128; active > 0; active /= 2) {
      foreach (id = 0 ... active) partial[id] += partial[id + active];
    }
    sums[group] = partial[0];
  }
}

export void reduction(uniform float values[], uniform float sums[], uniform int width,
                      uniform int height) {
  launch[width / 256 / GROUPS_PER_TASK] reduceGroups(values, sums);
}
