// The three functions that ISPC's `launch` calls, on a pool of OMP_NUM_THREADS threads. The caller
// takes tasks too, and never waits for a worker that has taken none, as an OpenMP barrier would.
// Each twin launches once, from one thread, and no task asks which thread it is on.
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef void (*Task)(void* arguments, int thread, int threads, int index, int count, int x, int y,
                     int z, int width, int height, int depth);

enum { kYieldsBeforeSleep = 2000, kBatchesForEachThread = 64 };

static struct {
  Task task;
  void* arguments;
  int width, height, depth, count, batch;
} job;

static int threads;
static _Alignas(64) atomic_int unclaimedBatches;
static _Alignas(64) atomic_int unfinishedBatches;
static _Alignas(64) atomic_int generation, sleepers;

static void takeBatches(void) {
  for (int left; (left = atomic_fetch_sub(&unclaimedBatches, 1)) > 0;) {
    const int first = ((job.count + job.batch - 1) / job.batch - left) * job.batch;
    for (int i = first; i < first + job.batch && i < job.count; ++i) {
      job.task(job.arguments, 0, 1, i, job.count, i % job.width, i / job.width % job.height,
               i / job.width / job.height, job.width, job.height, job.depth);
    }
    --unfinishedBatches;
  }
}

static void* work(void* unused) {
  for (;;) {
    const int seen = generation;
    takeBatches();
    for (int i = 0; i < kYieldsBeforeSleep && generation == seen; ++i) sched_yield();
    if (generation != seen) continue;
    ++sleepers;
    syscall(SYS_futex, &generation, FUTEX_WAIT_PRIVATE, seen, NULL);
    --sleepers;
  }
  return unused;
}

static void startPool(void) {
  const char* setting = getenv("OMP_NUM_THREADS");
  threads = setting ? atoi(setting) : 1;
  for (int i = 1; i < threads; ++i) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, NULL) != 0) abort();
  }
}

void* ISPCAlloc(void** handle, int64_t bytes, int32_t alignment) {
  return *handle = aligned_alloc(alignment, (bytes + alignment - 1) / alignment * alignment);
}

void ISPCLaunch(void** handle, Task task, void* arguments, int width, int height, int depth) {
  (void)handle;
  if (threads == 0) startPool();
  job.task = task, job.arguments = arguments;
  job.width = width, job.height = height, job.depth = depth;
  job.count = width * height * depth;
  job.batch = 1 + job.count / (threads * kBatchesForEachThread);
  const int batches = (job.count + job.batch - 1) / job.batch;
  unfinishedBatches = batches;
  unclaimedBatches = batches;
  ++generation;
  if (sleepers > 0) syscall(SYS_futex, &generation, FUTEX_WAKE_PRIVATE, threads);
}

void ISPCSync(void* handle) {
  takeBatches();
  while (unfinishedBatches > 0) sched_yield();
  free(handle);
}
