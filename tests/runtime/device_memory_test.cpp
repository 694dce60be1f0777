// What a kernel test cannot set up: buffers of 4 GiB, and two kernels on one device.
#include <gtest/gtest.h>

#include <array>
#include <cstring>

#include "runtime/context.h"
#include "runtime/formats.h"

namespace ilium::runtime {
namespace {

using Words = std::array<uint32_t, 4>;

class OnTheHost : public testing::TestWithParam<const char*> {
 protected:
  std::shared_ptr<Resource> allocate(std::string_view format, uint32_t width) {
    return Resource::local(*device_, {width, 1, *findFormat(format)});
  }

  void run(const Module& module, uint32_t groups, uint32_t threads) {
    context_.wait(context_.launch(module, Grid{{groups, 1, 1}, il::Extent{threads, 1, 1}}));
  }

  static Words elementOf(Resource& resource, size_t index) {
    Words words;
    std::memcpy(words.data(), &Mapping(resource, MapAccess::Read).bytes()[index * 16], 16);
    return words;
  }

  /// Sixteen threads each store a byte among the last 16 below 4 GiB, and read the very last back.
  Words readEndOf(const std::shared_ptr<Resource>& arena) {
    Module module(Program::compile(
        "il_cs dcl_arena_uav_id(8) dcl_literal l0, -16, -1, -2, -4\n"
        "iadd r0, vTid.x, l0.x uav_arena_store_id(8)_size(byte) r0.x, vTid.x fence_threads\n"
        "uav_arena_load_id(8)_size(byte) r1.x, l0.y uav_arena_load_id(8)_size(short) r1.y, l0.z\n"
        "uav_raw_load_id(8) r2.x, l0.w mov r1.z, r2.x uav_arena_load_id(8)_size(byte) r1.w, r0.x\n"
        "mov g[vTid.x], r1 end"));
    const auto results = allocate("float32_4", 16);
    module.bind("uav8", arena);
    module.bind("g[]", results);
    run(module, 1, 16);
    EXPECT_EQ(elementOf(*results, 11)[3], 11);
    return elementOf(*results, 15);
  }

  std::shared_ptr<Device> device_ = Device::open(GetParam());
  Context context_{device_};
};

// Only the pages that are touched take memory.
TEST_P(OnTheHost, TheLastByteOf4GiBIsInRange) {
  const auto arena = allocate("float32_1", 1U << 30);
  EXPECT_EQ(readEndOf(arena), (Words{0x0F, 0x0F0E, 0x0F0E0D0C, 0x0F}));
  EXPECT_EQ(elementOf(*arena, (1U << 28) - 1),
            (Words{0x03020100, 0x07060504, 0x0B0A0908, 0x0F0E0D0C}));
}

TEST_P(OnTheHost, TheLastByteOf4GiBIsOutsideASmallerBuffer) {
  EXPECT_EQ(readEndOf(allocate("float32_1", (1U << 30) - 1)), Words{});
}

TEST_P(OnTheHost, OneThreadSetsUpTheSharedRegistersOfEverySimd) {
  Module setUp(Program::compile("il_cs_2 init_shared_registers end"));
  const auto request = allocate("float32_4", 1);
  const Words range = {3, 9, 0x40800000, 0};
  std::memcpy(Mapping(*request, MapAccess::Overwrite).bytes().data(), range.data(), 16);
  setUp.bind("cb0", request);
  run(setUp, 1, 1);

  Module reader(Program::compile(
      "il_cs dcl_shared_temp sr10 mov r0, sr3 iand r0.z, r0, sr8 ior r0.w, sr2, sr9\n"
      "mov g[vAbsTidFlat.x], r0 end"));
  const uint32_t groups = device_->info().simdCount + 1;
  const auto results = allocate("float32_4", groups * 64);
  reader.bind("g[]", results);
  run(reader, groups, 64);
  for (uint32_t thread = 0; thread < groups * 64; ++thread) {
    ASSERT_EQ(elementOf(*results, thread), (Words{~0U, 0x40800000, ~0U, 0})) << thread;
  }
}

INSTANTIATE_TEST_SUITE_P(Devices, OnTheHost, testing::Values("cpu", "reference"));

}  // namespace
}  // namespace ilium::runtime
