// Running out of host memory, at any moment. This program replaces the C library's allocator.
#include <sys/resource.h>

#include <atomic>
#include <cerrno>

#include "host.h"

namespace {

std::atomic<int64_t> allocationsLeft = INT64_MAX;

bool isRefused() {
  if (allocationsLeft-- > 0) return false;
  errno = ENOMEM;
  return true;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-*)
extern "C" {
void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);
void* __libc_memalign(size_t, size_t);

void* malloc(size_t bytes) noexcept { return isRefused() ? nullptr : __libc_malloc(bytes); }
void* calloc(size_t count, size_t bytes) noexcept {
  return isRefused() ? nullptr : __libc_calloc(count, bytes);
}
void* realloc(void* block, size_t bytes) noexcept {
  return isRefused() ? nullptr : __libc_realloc(block, bytes);
}
void* aligned_alloc(size_t alignment, size_t bytes) noexcept {
  return isRefused() ? nullptr : __libc_memalign(alignment, bytes);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-*)

namespace client {
namespace {

/// A whole client that allocates nothing itself, and stops at its first error. True if it had none.
bool launchAndShutDown() {
  alignas(16) static uint32_t user[size_t{4} * 64];
  std::ranges::fill(user, 0);
  CALuint device = 0, context = 0, module = 0, name = 0, event = 0;
  CALuint local = 0, localMem = 0, wrapped = 0, wrappedMem = 0;
  CALobject object = nullptr;
  CALimage image = nullptr;
  CALextproc create = nullptr;
  CALprogramGrid grid{0, {64, 1, 1}, {2048, 1, 1}, 0};
  using Create =
      CALresult (*)(CALresource*, CALdevice, void*, CALuint, CALformat, CALuint, CALuint);
  const auto await = [&] {
    CALresult result = CAL_RESULT_PENDING;
    while (result == CAL_RESULT_PENDING) result = calCtxIsEventDone(context, event);
    return result;
  };
  const bool failed =
      calInit() || calDeviceOpen(&device, 0) || calCtxCreate(&context, device) ||
      calclCompile(&object, CAL_LANGUAGE_IL, kIncrement.c_str(), CAL_TARGET_CYPRESS) ||
      calclLink(&image, &object, 1) || calModuleLoad(&module, context, image) ||
      calModuleGetEntry(&grid.func, context, module, "main") ||
      calModuleGetName(&name, context, module, "g[]") ||
      calResAllocLocal1D(&local, device, 64, CAL_FORMAT_FLOAT_4, 0) ||
      calExtGetProc(&create, CAL_EXT_RES_CREATE, "calResCreate1D") ||
      reinterpret_cast<Create>(create)(&wrapped, device, user, 64, CAL_FORMAT_FLOAT_4, sizeof user,
                                       0) ||
      calCtxGetMem(&localMem, context, local) || calCtxGetMem(&wrappedMem, context, wrapped) ||
      calCtxSetMem(context, name, localMem) || calCtxRunProgramGrid(&event, context, &grid) ||
      calMemCopy(&event, context, localMem, wrappedMem, 0) || await();
  calclFreeObject(object);
  calImageFree(image);
  calShutdown();
  return !failed && std::ranges::count(user, 1) == std::ssize(user);
}

/// Refuses every allocation after the first few, for many values of few.
void starve(int64_t points) {
  const ScopedVariable devices("ILIUM_DEVICES", "cpu");
  inChild([&] {
    alarm(0);  // Each attempt has its own.
    EXPECT_TRUE(launchAndShutDown());
    constexpr int64_t kAtEachEnd = 300;  // Compiling lies between, and makes nearly all of them.
    int ends[2] = {};
    ASSERT_EQ(pipe(ends), 0);
    inChild([&] {
      allocationsLeft = INT64_MAX;
      EXPECT_TRUE(launchAndShutDown());
      const int64_t made = INT64_MAX - allocationsLeft;
      EXPECT_EQ(write(ends[1], &made, sizeof made), sizeof made);
    });
    int64_t total = 0;
    ASSERT_EQ(read(ends[0], &total, sizeof total), sizeof total);
    for (int64_t allowed = 0; allowed < total && !testing::Test::HasFailure();) {
      SCOPED_TRACE(allowed);
      inChild([&] {
        allocationsLeft = allowed;
        const bool succeeded = launchAndShutDown();
        allocationsLeft = INT64_MAX;
        EXPECT_TRUE(!succeeded || allowed > total / 2);
        EXPECT_TRUE(launchAndShutDown()) << calGetErrorString();
      });
      allowed += allowed < kAtEachEnd || allowed > total - kAtEachEnd ? 1 : total / points + 1;
    }
  });
}

TEST(HostMemory, MayRunOutAtAnyAllocation) { starve(200); }

TEST(HostMemoryLong, MayRunOutAtEveryOne) { starve(INT64_MAX); }

TEST(HostMemory, ALimitOnTheAddressSpaceGivesErrors) {
  inChild([] {
    Session session;
    OK(session.start("cpu"));
    exercise(session, 1);
    int64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlim_t bytes = pages * sysconf(_SC_PAGESIZE) + (rlim_t{600} << 20);
    const rlimit limit{bytes, bytes};
    ASSERT_EQ(setrlimit(RLIMIT_AS, &limit), 0);
    CALresource first = 0, second = 0;
    OK(calResAllocLocal2D(&first, session.device, 8192, 3072, CAL_FORMAT_FLOAT_4, 0));
    EXPECT_REFUSED(calResAllocLocal2D(&second, session.device, 8192, 3072, CAL_FORMAT_FLOAT_4, 0),
                   CAL_RESULT_ERROR, "out of host memory");
    OK(calResFree(first));
    exercise(session, 2);
  });
}

}  // namespace
}  // namespace client
