// The three functions that ISPC's `launch` calls, on OpenMP. Each twin launches once, and none of
// their tasks asks which thread it is on.
#include <stdint.h>
#include <stdlib.h>

typedef void (*Task)(void* arguments, int thread, int threads, int index, int count, int x, int y,
                     int z, int width, int height, int depth);

void* ISPCAlloc(void** handle, int64_t bytes, int32_t alignment) {
  return *handle = aligned_alloc(alignment, (bytes + alignment - 1) / alignment * alignment);
}

void ISPCLaunch(void** handle, Task task, void* arguments, int width, int height, int depth) {
  (void)handle;
  int count = width * height * depth;
#pragma omp parallel for schedule(dynamic)
  for (int index = 0; index < count; ++index) {
    task(arguments, 0, 1, index, count, index % width, index / width % height,
         index / width / height, width, height, depth);
  }
}

void ISPCSync(void* handle) { free(handle); }
