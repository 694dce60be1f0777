// Failures and variants, on a device whose kernels do as the test says.
#include "runtime/context.h"

#include <gtest/gtest.h>

#include <future>
#include <thread>

#include "devices/block_pool.h"
#include "devices/host_device.h"
#include "runtime/formats.h"
#include "support/isolation.h"

namespace ilium::runtime {
namespace {

/// Its kernels fail on a domain that is 13 wide.
class ScriptedDevice : public devices::HostDevice {
 public:
  ScriptedDevice() : HostDevice({.name = "scripted"}) {}

  std::unique_ptr<devices::HostKernel> compileForHost(
      std::shared_ptr<const il::Program> /*program*/,
      const il::Specialization& specialization) override {
    struct Unlucky : devices::HostKernel {
      void run(const devices::Launch& launch) const override {
        if (launch.size[0] == 13) fail(ErrorKind::System, "unlucky");
        if (duringRun) duringRun();
      }
      std::function<void()> duringRun;
    };
    compiled.push_back(specialization);
    if (const auto pause = std::exchange(duringCompile, nullptr)) pause();
    auto kernel = std::make_unique<Unlucky>();
    kernel->duringRun = duringRun;
    return kernel;
  }

  std::vector<il::Specialization> compiled;
  std::function<void()> duringCompile, duringRun;
};

class Launching : public testing::Test {
 protected:
  std::shared_ptr<Resource> resource(std::string_view format, uint32_t width = 4) {
    return Resource::local(*device_, {width, 1, *findFormat(format)});
  }

  Event run(uint32_t width = 1) { return context_.launch(module_, Domain{0, 0, width, 1}); }

  void SetUp() override {
    for (const char* name : {"i0", "cb0", "o0"}) module_.bind(name, resource("float32_4"));
  }

  std::shared_ptr<ScriptedDevice> backend_ = std::make_shared<ScriptedDevice>();
  std::shared_ptr<Device> device_ = Device::open(backend_);
  Context context_{device_};
  Module module_{Program::compile(
      "il_ps dcl_cb cb0[1] dcl_cb cb1[1] dcl_output_generic o0 dcl_resource_id(0)_type(2d,unnorm)\n"
      "sample_resource(0)_sampler(0) o0, cb0[0]\nend")};
};

TEST_F(Launching, AFailureIsReportedOnceAndLaterWorkRuns) {
  const Event before = run();
  const Event failed = run(13);
  const Event after = run();
  EXPECT_TRUE(context_.wait(before));
  EXPECT_THROW(context_.wait(failed), Error);
  EXPECT_TRUE(context_.wait(failed));
  EXPECT_TRUE(context_.wait(after));
}

TEST_F(Launching, WaitingForALaterEventStillHearsOfAFailure) {
  const Event failed = run(13);
  EXPECT_THROW(context_.wait(run()), Error);
  EXPECT_TRUE(context_.wait(failed));
}

// The spans nest, so this holds however slow the machine is.
TEST_F(Launching, AMeterCountsTheWholeOfAKernelAsBusy) {
  using Clock = BusyMeter::Clock;
  std::chrono::duration<double> inside{};
  backend_->duringRun = [&] {
    const auto begun = Clock::now();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    inside += Clock::now() - begun;
  };
  const auto meter = std::make_shared<BusyMeter>();
  const auto begun = Clock::now();
  context_.startMeter(meter);
  run();
  run();
  context_.wait(context_.stopMeter(meter));
  EXPECT_GE(meter->busyShare(), inside / (Clock::now() - begun));
}

TEST_F(Launching, OnlyWhatTheKernelCanSeeMakesAVariant) {
  run();
  module_.bind("i0", resource("signed_int32_4", 9));
  module_.bind("o0", resource("float64_2"));
  module_.bind("cb0", resource("unorm_int8_4"));
  module_.bind("cb1", resource("unorm_int8_1"));
  module_.setSampler(0, {.border = {1, 2, 3, 4}});
  module_.setSampler(1, {.linear = true});
  run();
  EXPECT_EQ(backend_->compiled.size(), 1);

  const auto both = resource("float32_4");
  module_.bind("i0", both);
  module_.bind("o0", both);
  run();
  ASSERT_EQ(backend_->compiled.size(), 2);
  EXPECT_TRUE(backend_->compiled[1].slots[0].aliased);
}

TEST_F(Launching, ACompileHoldsUpNoOtherLaunch) {
  const Module::Bindings first = module_.bindings();
  run();
  module_.bind("i0", resource("float16_4"));
  backend_->duringCompile = [&] {
    module_.bindSlot(0, first.resources[0]);
    EXPECT_TRUE(context_.wait(run()));
  };
  EXPECT_EQ(run(), 3);
}

TEST_F(Launching, AForkedChildDoesNotWaitForItsParentsCompiler) {
  std::promise<void> compiling, forked;
  backend_->duringCompile = [&] {
    compiling.set_value();
    forked.get_future().wait();
  };
  auto launching = std::async(std::launch::async, [this] { run(); });
  compiling.get_future().wait();
  isolation::inChild([this] { EXPECT_TRUE(context_.wait(run())); });
  forked.set_value();
  launching.get();
}

TEST(BlockPool, ReusesBlocksAndGivesThemUpWhenMemoryRunsOut) {
  constexpr uint64_t kMegabyte = 1 << 20;
  uint64_t held = 0;
  uint64_t acquired = 0;
  devices::BlockPool pool({[&](uint64_t bytes) -> std::optional<uint64_t> {
                             if (held + bytes > 10 * kMegabyte) return std::nullopt;
                             held += bytes;
                             return ++acquired << 32;
                           },
                           [&](uint64_t /*block*/, uint64_t bytes) { held -= bytes; }},
                          8 * kMegabyte, true);
  EXPECT_NE(pool.take(100), pool.take(100));
  EXPECT_EQ(acquired, 1);
  const uint64_t block = *pool.take(6 * kMegabyte);
  pool.giveBack(block, 6 * kMegabyte);
  EXPECT_EQ(pool.take(6 * kMegabyte - 1), block);
  EXPECT_FALSE(pool.take(4 * kMegabyte));
  pool.giveBack(block, 6 * kMegabyte - 1);
  EXPECT_TRUE(pool.take(4 * kMegabyte));
  EXPECT_EQ(held, 6 * kMegabyte);
}

}  // namespace
}  // namespace ilium::runtime
