// What crosses the bus, and in what order, on a made-up discrete device that needs no GPU.
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>

#include "devices/registry.h"
#include "runtime/context.h"

namespace ilium::runtime {
namespace {

using devices::Memory;
using devices::Stream;
using devices::Ticket;

struct Traffic {
  std::atomic<uint64_t> up = 0, down = 0;
};

/// Host memory that pretends to be out of the host's reach.
struct FarMemory : Memory {
  explicit FarMemory(uint64_t bytes)
      : Memory(nullptr, bytes), real(devices::allocateHostMemory(bytes)) {
    std::fill_n(real->host(), bytes, std::byte{0xCD});
  }
  std::shared_ptr<Memory> real;
};

std::shared_ptr<Memory> near(const std::shared_ptr<Memory>& memory) {
  return memory && memory->host() == nullptr ? static_cast<FarMemory&>(*memory).real : memory;
}

class BusStream : public Stream {
 public:
  BusStream(std::shared_ptr<Stream> real, Traffic& traffic)
      : real_(std::move(real)), traffic_(traffic) {}

  Ticket launch(std::shared_ptr<const devices::Kernel> kernel, devices::Launch launch) override {
    for (auto& binding : launch.bindings) binding.memory = near(binding.memory);
    return real_->launch(std::move(kernel), std::move(launch));
  }
  Ticket copy(devices::Transfer transfer) override {
    const bool fromHost = transfer.from.memory->host() != nullptr;
    if (fromHost != (transfer.to.memory->host() != nullptr)) {
      (fromHost ? traffic_.up : traffic_.down) += transfer.bytes();
    }
    transfer.from.memory = near(transfer.from.memory);
    transfer.to.memory = near(transfer.to.memory);
    return real_->copy(std::move(transfer));
  }
  Ticket clear(std::shared_ptr<Memory> memory) override { return real_->clear(near(memory)); }
  Ticket call(std::function<void()> function) override { return real_->call(std::move(function)); }
  void follow(const std::shared_ptr<Stream>& other, Ticket ticket) override {
    real_->follow(other, ticket);
  }
  void flush() override { real_->flush(); }
  bool wait(Ticket ticket, devices::Timeout timeout) override {
    return real_->wait(ticket, timeout);
  }
  std::optional<Error> takeFailure(Ticket ticket) override { return real_->takeFailure(ticket); }

 private:
  std::shared_ptr<Stream> real_;
  Traffic& traffic_;
};

class BusDevice : public devices::Device {
 public:
  explicit BusDevice(Traffic& traffic) : traffic_(traffic) {}

  const devices::DeviceInfo& info() const override { return info_; }
  uint64_t freeMemoryBytes() override { return cpu_->freeMemoryBytes(); }
  std::shared_ptr<Memory> allocate(uint64_t bytes) override {
    return std::make_shared<FarMemory>(bytes);
  }
  std::shared_ptr<Memory> allocatePinned(uint64_t bytes) override { return cpu_->allocate(bytes); }
  std::shared_ptr<Memory> wrap(void* address, uint64_t bytes) override {
    auto memory = std::make_shared<FarMemory>(bytes);
    memory->real = cpu_->wrap(address, bytes);
    return memory;
  }
  bool canBind(const Memory& memory) const override { return memory.host() == nullptr; }
  std::shared_ptr<Stream> createStream() override {
    return std::make_shared<BusStream>(cpu_->createStream(), traffic_);
  }
  std::shared_ptr<const devices::Kernel> compile(
      std::shared_ptr<const il::Program> program,
      const il::Specialization& specialization) override {
    il::Specialization plain = specialization;
    for (il::SlotState& slot : plain.slots) slot.hostCopy = false;
    return cpu_->compile(std::move(program), plain);
  }

 private:
  std::shared_ptr<devices::Device> cpu_ = devices::openDevice("cpu");
  devices::DeviceInfo info_{.name = "bus", .discrete = true};
  Traffic& traffic_;
};

class Coherence : public testing::Test {
 protected:
  static constexpr Shape kShape{256, 256};
  static constexpr Domain kAll{0, 0, 256, 256};

  static std::shared_ptr<Program> program(const std::string& body) {
    return Program::compile(
        "il_ps_2_0 dcl_input v0 dcl_output_generic o0 dcl_resource_id(0)_type(2d,unnorm)\n"
        "sample_resource(0)_sampler(0) r0, v0.xy\n" +
        body + "\nend");
  }

  static void fill(Resource& resource, float value) {
    std::ranges::fill(Mapping(resource).as<float>(), value);
  }

  static bool holds(Resource& resource, float value) {
    const Mapping mapping(resource);
    return std::ranges::count(mapping.as<float>(), value) == 256 * 256 * 4;
  }

  Event twice(const std::shared_ptr<Resource>& from, const std::shared_ptr<Resource>& to,
              const Domain& domain = kAll) {
    doubler_.bind("i0", from);
    doubler_.bind("o0", to);
    return context_.launch(doubler_, domain);
  }

  /// Whole resources that went up and came down since the last call.
  using Trips = std::pair<uint64_t, uint64_t>;
  Trips trips() {
    return {traffic_.up.exchange(0) / kShape.bytes(), traffic_.down.exchange(0) / kShape.bytes()};
  }

  Traffic traffic_;
  std::shared_ptr<Device> device_ = Device::open(std::make_shared<BusDevice>(traffic_));
  Context context_{device_};
  Module doubler_{program("add o0, r0, r0")};
  std::shared_ptr<Resource> a_ = Resource::local(*device_, kShape);
  std::shared_ptr<Resource> b_ = Resource::local(*device_, kShape);
};

TEST_F(Coherence, NewMemoryIsZeroWithoutATrip) {
  EXPECT_TRUE(holds(*b_, 0));
  twice(a_, b_);
  EXPECT_EQ(trips(), Trips(0, 0));
  EXPECT_TRUE(holds(*b_, 0));
}

TEST_F(Coherence, InputsGoUpOnceAndResultsComeDownOnce) {
  for (const float value : {1.0F, 5.0F}) {
    fill(*a_, value);
    twice(a_, b_);
    twice(a_, b_);
    EXPECT_TRUE(holds(*b_, 2 * value));
    EXPECT_TRUE(holds(*b_, 2 * value));
    EXPECT_EQ(trips(), Trips(1, 1));
  }
}

TEST_F(Coherence, APartlyWrittenOutputKeepsTheRest) {
  fill(*b_, 7);
  twice(a_, b_, {0, 1, 256, 255});
  const Mapping results(*b_);
  EXPECT_EQ(results.as<float>().front(), 7);
  EXPECT_EQ(results.as<float>().back(), 0);
}

TEST_F(Coherence, OnlyCertainWritesCountAsOverwriting) {
  EXPECT_TRUE(program("mov o0.xy, r0\nmov o0.__01, r0")->alwaysWrites(0));
  EXPECT_TRUE(program("call 1\nendmain\nfunc 1\nmov o0, r0\nret")->alwaysWrites(0));
  for (const char* body : {"mov o0.xyz, r0", "cmov o0, r0, r0", "crs o0, r0, r0",
                           "if_logicalz r0.x\nmov o0, r0\nendif", "ret_logicalz r0.x\nmov o0, r0",
                           "mov o0, r0\ndiscard_logicalz r0.x",
                           "call_logicalz r0.x, 1\nendmain\nfunc 1\nmov o0, r0\nret"}) {
    EXPECT_FALSE(program(body)->alwaysWrites(0)) << body;
  }
}

TEST_F(Coherence, APipelineOverThreeStreamsGivesTheOrderedResult) {
  std::vector<std::shared_ptr<Resource>> stages;
  for (int stage = 0; stage < 8; ++stage) {
    fill(*stages.emplace_back(Resource::remote({&device_, 1}, kShape)), static_cast<float>(stage));
  }
  for (const auto& stage : stages) {
    context_.copy(*stage, *a_);
    twice(a_, b_);
    context_.copy(*b_, *stage);
  }
  for (int stage = 0; stage < 8; ++stage)
    EXPECT_TRUE(holds(*stages[stage], 2.0F * static_cast<float>(stage)));
  EXPECT_EQ(trips(), Trips(8, 8));
}

TEST_F(Coherence, ResourcesOverTheSameUserMemoryAreOrdered) {
  std::vector<float> memory(kShape.bytes() / 4, 1);
  const auto first = Resource::wrapHost(*device_, memory.data(), kShape);
  const auto second = Resource::wrapHost(*device_, memory.data(), kShape);
  for (int round = 0; round < 5; ++round) {
    twice(first, a_);
    context_.copy(*a_, *second);
  }
  context_.finish();
  EXPECT_EQ(std::ranges::count(memory, 32), memory.size());
}

TEST_F(Coherence, ACopyToAnotherDeviceCrossesTheBusOnceEachWay) {
  const auto peer = Device::open(std::make_shared<BusDevice>(traffic_));
  const auto theirs = Resource::local(*peer, kShape);
  fill(*a_, 1);
  twice(a_, b_);
  context_.copy(*b_, *theirs);
  context_.finish();
  EXPECT_EQ(trips(), Trips(1, 1));
  Context other(peer);
  const auto doubled = Resource::local(*peer, kShape);
  doubler_.bind("i0", theirs);
  doubler_.bind("o0", doubled);
  other.launch(doubler_, kAll);
  context_.wait(context_.copy(*doubled, *a_));
  EXPECT_EQ(trips(), Trips(2, 1));
  EXPECT_TRUE(holds(*a_, 4));
}

TEST_F(Coherence, ForeignDeviceMemoryIsUsedWhereItLies) {
  std::vector<float> memory(kShape.bytes() / 4, 3);
  const auto foreign = Resource::wrapDevice(*device_, memory.data(), kShape);
  twice(foreign, a_);
  context_.wait(twice(a_, foreign));
  EXPECT_EQ(memory.back(), 12);
  EXPECT_EQ(trips(), Trips(0, 0));
  fill(*foreign, 4);
  EXPECT_EQ(memory.back(), 4);
}

}  // namespace
}  // namespace ilium::runtime
