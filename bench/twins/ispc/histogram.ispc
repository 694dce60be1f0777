// A group runs on one core, so its own bins need no atomics. Increments that may collide cannot
// be vectorised with profit.
task void countGroup(const uniform unsigned int32 words[], uniform unsigned int32 totals[]) {
  uniform unsigned int32 bins[256];
  foreach (bin = 0 ... 256) bins[bin] = 0;
  words += (uniform int64)taskIndex * 16384;
#pragma unroll 4
  for (uniform int i = 0; i < 16384; ++i) {
    uniform unsigned int32 word = words[i];
    ++bins[word & 255];
    ++bins[word >> 8 & 255];
    ++bins[word >> 16 & 255];
    ++bins[word >> 24];
  }
  for (uniform int bin = 0; bin < 256; ++bin) atomic_add_global(totals + bin, bins[bin]);
}

export void histogram(const uniform unsigned int32 words[], uniform unsigned int32 totals[],
                      uniform int width, uniform int height) {
  launch[width / 256] countGroup(words, totals);
}
