// What the command line cannot show of the disk cache. tests/cli/test_cache.py has the rest.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <set>

#include "devices/cache/key.h"
#include "devices/cuda/cached_ptx.h"
#include "il/parser.h"
#include "support/log.h"
#include "support/process.h"

namespace ilium {
namespace {

constexpr const char* kKernel = R"(il_cs_2_0
dcl_num_thread_per_group 64
dcl_cb cb0[1]
add g[vAbsTidFlat.x], g[vAbsTidFlat.x], cb0[0]
end
)";

il::Specialization plain() { return {.slots = {{.hostCopy = true}, {}}, .groupSize = {64, 1, 1}}; }

TEST(Cache, IsOffInTests) { EXPECT_EQ(readSetting("ILIUM_CACHE_DIR"), "off"); }

TEST(Cache, EachFactOfALaunchChangesTheKey) {
  std::vector<il::Specialization> variants(11, plain());
  variants[1].slots[1].aliased = true;
  variants[2].slots[1].large = true;
  variants[3].slots[1].wholeElements = false;
  variants[4].slots[0].hostCopy = false;
  variants[5].samplers[15].linear = true;
  variants[6].samplers[0].wrap[1] = il::Wrap::Repeat;
  variants[7].samplers[0].border[3] = 1;
  variants[8].groupSize = {8, 8, 1};
  variants[9].interpolatedInputs = true;
  variants[10].math = MathMode::Fast;
  const il::Program program = il::parse(kKernel, "kernel.il");
  std::set<std::string> keys;
  for (const auto& variant : variants) keys.insert(devices::cache::keyOf(program, variant, ""));
  EXPECT_EQ(keys.size(), variants.size());
}

// The driver's own cache is keyed on the text, so compiling again must give the same.
TEST(Cache, PtxComesBackAsItWouldBeCompiled) {
  std::string folder = testing::TempDir() + "ilium-XXXXXX";
  ASSERT_NE(mkdtemp(folder.data()), nullptr);
  setEnvironmentVariable("ILIUM_CACHE_DIR", folder);
  const il::Program program = il::parse(kKernel, "kernel.il");
  LogCapture log(LogLevel::Info);
  devices::cachedPtx(program, plain());
  const devices::PtxKernel loaded = devices::cachedPtx(program, plain());
  setEnvironmentVariable("ILIUM_CACHE_DIR", "off");
  std::filesystem::remove_all(folder);

  using testing::StartsWith;
  EXPECT_THAT(log.take(),
              testing::ElementsAre(StartsWith("cache: saved"), StartsWith("cache: loaded")));
  const devices::PtxKernel fresh = devices::compilePtx(program, plain());
  EXPECT_EQ(loaded.text, fresh.text);
  EXPECT_EQ(loaded.layout.addresses, fresh.layout.addresses);
  EXPECT_EQ(loaded.layout.words, fresh.layout.words);
  EXPECT_EQ(loaded.argumentBytes(), fresh.argumentBytes());
  EXPECT_EQ(loaded.workload.operations, fresh.workload.operations);
  EXPECT_EQ(loaded.groupThreads, 64U);
}

}  // namespace
}  // namespace ilium
