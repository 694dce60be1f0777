// The `cuda` device over mock_cuda.cpp. A driver is loaded once, so each test has its own process.
#include <dlfcn.h>

#include "host.h"

namespace client {
namespace {

void withDriver(const char* version, const char* chips, const std::function<void(Session&)>& body) {
  inChild([&] {
    setenv("MOCK_VERSION", version, 1);
    setenv("MOCK_CHIPS", chips, 1);
    ASSERT_NE(dlopen(MOCK_CUDA, RTLD_NOW), nullptr);
    Session session;
    body(session);
  });
}

CALuint defaultDeviceCount() {
  unsetenv("ILIUM_DEVICES");
  OK(calInit());
  CALuint count = 0;
  OK(calDeviceGetCount(&count));
  return count;
}

void expectCpuInstead(Session& session, const char* reason) {
  EXPECT_REFUSED(session.start("cuda"), CAL_RESULT_ERROR, reason);
  EXPECT_EQ(defaultDeviceCount(), 1);
  session.open();
  exercise(session, 2);
}

TEST(Driver, AMissingOneLeavesTheCpu) {
  if (std::ifstream("/proc/driver/nvidia/version")) GTEST_SKIP() << "there is a driver";
  inChild([] {
    Session session;
    expectCpuInstead(session, "libcuda.so.1");
  });
}

TEST(Driver, AnOldOneLeavesTheCpu) {
  withDriver("10020", "9",
             [](Session& session) { expectCpuInstead(session, "too old: it has CUDA 10.2"); });
}

TEST(Driver, AnOldCardLeavesTheCpu) {
  withDriver("12000", "6",
             [](Session& session) { expectCpuInstead(session, "is sm_61, and Ilium needs"); });
}

TEST(Driver, AnOldCardLeavesTheOtherCards) {
  withDriver("12000", "6989", [](Session& /*session*/) { EXPECT_EQ(defaultDeviceCount(), 3); });
}

TEST(Driver, FullDeviceMemoryLosesNothing) {
  withDriver("12000", "9", [](Session& session) {
    OK(session.start("cuda"));
    const Buffer kept = session.allocate(4);
    session.wait(session.copy(session.allocate(4).write(counting<uint32_t>(16)), kept));
    const Buffer large = session.allocate(2048, 1024);
    CALresource another = 0;
    EXPECT_REFUSED(calResAllocLocal2D(&another, session.device, 2048, 1024, CAL_FORMAT_FLOAT_4, 0),
                   CAL_RESULT_ERROR, "out of memory on cuda:0");
    session.release(large);
    session.allocate(2048, 1024);
    EXPECT_EQ(kept.read<uint32_t>(16), counting<uint32_t>(16));
  });
}

TEST(Driver, AFailedDownloadNeverPassesForTheData) {
  withDriver("12000", "9", [](Session& session) {
    OK(session.start("cuda"));
    const Buffer result = session.allocate(4);
    session.wait(session.copy(session.allocate(4).write(counting<uint32_t>(16)), result));
    const ScopedVariable fault("MOCK_FAULT", "1");
    void* pointer = nullptr;
    CALuint pitch = 0;
    for (int attempt = 0; attempt < 2; ++attempt) {
      EXPECT_REFUSED(calResMap(&pointer, &pitch, result.resource, 0), CAL_RESULT_ERROR,
                     "CUDA error 700");
    }
  });
}

TEST(Driver, AnOverdueLaunchIsReportedOnce) {
  withDriver("12000", "9", [](Session& session) {
    const ScopedVariable limit("ILIUM_TIMEOUT", "2");
    OK(session.start("cuda"));
    const Kernel kernel = session.load(kSlow);
    kernel.bind("cb0", session.allocate(1)).bind("o0", session.allocate(1));
    session.wait(kernel.run(1));
    setenv("MOCK_OVERDUE", "1", 1);
    EXPECT_REFUSED(calCtxIsEventDone(session.context, kernel.run(1)), CAL_RESULT_ERROR,
                   "the 2 s that ILIUM_TIMEOUT allows");
    unsetenv("MOCK_OVERDUE");
    session.wait(kernel.run(1));
  });
}

TEST(Driver, AForkedChildIsToldWhyItHasOnlyTheCpu) {
  withDriver("12000", "9", [](Session& session) {
    OK(session.start("cuda"));
    session.copy(session.allocate(4), session.allocate(4));
    inChild([&] { expectCpuInstead(session, "after a fork"); });
  });
}

}  // namespace
}  // namespace client
