// What the command line cannot show of the disk cache. tests/cli/test_cache.py has the rest.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <set>

#include "compiler/cache/key.h"
#include "compiler/compiler.h"
#include "il/parser.h"
#include "support/log.h"

namespace ilium {
namespace {

constexpr const char* kKernel = R"(il_cs_2_0
dcl_num_thread_per_group 64
dcl_cb cb0[1]
add g[vAbsTidFlat.x], g[vAbsTidFlat.x], cb0[0]
end
)";

il::Specialization plain() { return {.slots = {{.hostCopy = true}, {}}, .groupSize = {64, 1, 1}}; }

TEST(Cache, IsOffInTests) { EXPECT_EQ(environmentVariable("ILIUM_CACHE_DIR"), "off"); }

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
  for (const auto& variant : variants)
    keys.insert(compiler::cache::keyOf(program, variant, compiler::ptxTarget(plain())));
  EXPECT_EQ(keys.size(), variants.size());
}

TEST(Cache, EachTargetHasItsOwnKey) {
  using codegen::InstructionSet;
  const compiler::Target targets[] = {
      compiler::cpuTarget(InstructionSet::Avx2),
      compiler::cpuTarget(InstructionSet::Avx512),
      compiler::cpuTarget(InstructionSet::Avx512, "znver5"),
      compiler::ptxTarget(plain()),
      compiler::ptxTarget(plain(), std::chrono::seconds(1)),
      compiler::openClTarget({}),
      compiler::openClTarget({.behaviour = {.rewritesFloats = true}})};
  const il::Program program = il::parse(kKernel, "kernel.il");
  std::set<std::string> keys;
  for (const auto& target : targets) keys.insert(compiler::cache::keyOf(program, plain(), target));
  EXPECT_EQ(keys.size(), std::size(targets));
}

// The driver's own cache is keyed on the text, so compiling again must give the same.
TEST(Cache, PtxComesBackAsItWouldBeCompiled) {
  std::string folder = testing::TempDir() + "ilium-XXXXXX";
  ASSERT_NE(mkdtemp(folder.data()), nullptr);

  const il::Program program = il::parse(kKernel, "kernel.il");
  LogCapture log(LogLevel::Info);
  const auto compile = [&](const std::string& cache) {
    return compiler::compile(program, plain(), compiler::ptxTarget(plain()),
                             compiler::Stage::Loadable,
                             Configuration().with(Setting::CacheDir, cache));
  };
  compile(folder);
  const compiler::Artifact loaded = compile(folder);
  std::filesystem::remove_all(folder);

  using testing::StartsWith;
  EXPECT_THAT(log.take(),
              testing::ElementsAre(StartsWith("cache: saved"), StartsWith("cache: loaded")));
  const compiler::Artifact fresh = compile("off");
  EXPECT_EQ(loaded.code, fresh.code);
  EXPECT_EQ(loaded.layout.addresses, fresh.layout.addresses);
  EXPECT_EQ(loaded.layout.words, fresh.layout.words);
  EXPECT_EQ(loaded.layout.bytes, fresh.layout.bytes);
  EXPECT_EQ(loaded.workload.operations, fresh.workload.operations);
  EXPECT_EQ(loaded.groupThreads, 64U);
}

}  // namespace
}  // namespace ilium
