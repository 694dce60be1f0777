// What Ilium must leave as it found it, and what it must not depend on.
#include <dlfcn.h>

#include <cfenv>
#include <clocale>
#include <csignal>
#include <filesystem>
#include <future>
#include <locale>

#include "host.h"

namespace client {
namespace {

ON_EVERY_DEVICE(Manners);

std::vector<void (*)(int)> signalHandlers() {
  std::vector<void (*)(int)> handlers;
  for (int number = 1; number <= SIGSYS; ++number) {
    struct sigaction action = {};
    sigaction(number, nullptr, &action);
    handlers.push_back(action.sa_handler);
  }
  return handlers;
}

TEST(Signals, NoHandlerIsInstalled) {
  const auto before = signalHandlers();
  const ScopedVariable limit("ILIUM_TIMEOUT", "100");
  for (const char* device : {"cpu", "reference"}) {
    Session session;
    OK(session.start(device));
    exercise(session, 2);
    EXPECT_EQ(signalHandlers(), before);
  }
}

TEST_P(Manners, TheCallersFloatModeIsKeptAndChangesNothing) {
  // 0.1 and 0.1 + 1, rounded to nearest; an overflow; and 0 times it.
  const std::string text =
      "il_ps_2_0 dcl_output_generic o0 dcl_cb cb0[1] dcl_literal l0, 0.1, 0, 0, 0\n"
      "mov r0.x, l0.x add r0.y, cb0[0].x, l0.x mul_ieee r0.z, cb0[0].y, cb0[0].y\n"
      "mul r0.w, r0.z, cb0[0].z mov o0, r0 end";
  const Buffer constants = allocate(1).write(Floats{1, 1e30F, 0, 0});
  const Buffer output = allocate(1);
  const int traps = is("opencl") ? 0 : FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO;
  std::fesetround(FE_TOWARDZERO);
  feenableexcept(traps);
  wait(load(text).bind("cb0", constants).bind("o0", output).run(1));
  EXPECT_EQ(std::fegetround(), FE_TOWARDZERO);
  EXPECT_EQ(fegetexcept(), traps);
  const volatile float denormal = 0x1p-140F;
  EXPECT_GT(denormal * 2, 0);
  std::fesetenv(FE_DFL_ENV);
  EXPECT_EQ(output.read<uint32_t>(4), (Words{0x3DCCCCCD, 0x3F8CCCCD, 0x7F800000, 0}));
}

TEST_P(Manners, ADecimalCommaChangesNothing) {
  const ScopedVariable folder("LOCPATH", LOCALE_FOLDER);
  if (std::setlocale(LC_ALL, "de_DE.UTF-8") == nullptr) GTEST_SKIP() << "there is no German locale";
  ASSERT_STREQ(std::localeconv()->decimal_point, ",");
  std::locale::global(std::locale("de_DE.UTF-8"));
  const ScopedVariable limit("ILIUM_TIMEOUT", "100.5");
  OK(start(GetParam()));
  const Buffer output = allocate(1);
  load(
      "il_ps_2_0 dcl_output_generic o0 dcl_literal l0, 1.5, 2.25, 1234567.0, 1e-1\n"
      "add o0, l0, vWinCoord0.xy00 end")
      .bind("o0", output)
      .run(1);
  EXPECT_EQ(output.read<float>(4), (Floats{2, 2.75F, 1234567, 0.1F}));
  std::locale::global(std::locale::classic());
}

TEST(AnotherLlvm, WorksBesideOurs) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizer would report that LLVM's own leaks";
  void* other = dlopen("libLLVM.so.19.1", RTLD_NOW | RTLD_GLOBAL);
  if (other == nullptr) GTEST_SKIP() << "there is no shared LLVM";
  const auto firstTarget = reinterpret_cast<void* (*)()>(dlsym(other, "LLVMGetFirstTarget"));
  const void* theirs = firstTarget();
  Session session;
  OK(session.start("cpu"));
  exercise(session, 2);
  EXPECT_EQ(firstTarget(), theirs);  // Ours registered its targets with itself.
  reinterpret_cast<void (*)()>(dlsym(other, "LLVMShutdown"))();
  exercise(session, 2);
}

TEST_P(Manners, ACancelledThreadFinishesItsCallFirst) {
  const Buffer output = allocate(1);
  struct Job {
    Client* client;
    Kernel kernel;
  } job{this, slowKernel(output)};
  const auto body = [](void* pointer) -> void* {
    pthread_cancel(pthread_self());
    const Job& job = *static_cast<Job*>(pointer);
    job.client->wait(job.kernel.run(1));
    return pointer;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, nullptr, body, &job), 0);
  void* result = nullptr;
  pthread_join(thread, &result);
  EXPECT_EQ(result, &job);
  EXPECT_EQ(output.read<uint32_t>(4), slowResult());
}

TEST_P(Manners, TheLogFunctionMayThrowOrEndItsThread) {
  if (isRemote()) GTEST_SKIP() << "a client has no C++ runtime to unwind with";
  CALimage image = compile(kMultiply);
  EXPECT_THROW(calclDisassembleImage(image, [](const char*) { throw std::range_error("full"); }),
               std::range_error);
  EXPECT_EQ(std::uncaught_exceptions(), 0);

  const auto body = [](void* pointer) -> void* {
    calclDisassembleImage(static_cast<CALimage>(pointer),
                          [](const char*) { pthread_exit(nullptr); });
    return pointer;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, nullptr, body, image), 0);
  void* result = image;
  pthread_join(thread, &result);
  EXPECT_EQ(result, nullptr);
}

TEST_P(Manners, ClosingADeviceGivesUserMemoryBack) {
  Client lender;
  lender.open();
  Words memory(4);
  const Kernel kernel = slowKernel(use(lender.wrap(memory.data(), 1).resource));
  kernel.run(1);
  OK(calDeviceClose(lender.device));
  EXPECT_EQ(memory, slowResult());
  EXPECT_THAT([&] { kernel.run(1); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("after it was freed")));
}

TEST(Views, NeedTheResourcesOwnDevice) {
  Session session;
  OK(session.start("cpu,cpu"));
  Client other;
  other.open(1);
  CALresource view = 0;
  EXPECT_REFUSED(
      extension(0x8008, "calResAllocView", &view, session.allocate(4).resource, other.device,
                CALdomain3D{1, 1, 1}, CALdomain{}, CAL_FORMAT_FLOAT_4, 0U, 2U, 0U),
      CAL_RESULT_BAD_HANDLE, "belongs to another device");
}

}  // namespace
}  // namespace client
