// The time limit that a GPU kernel keeps itself, run on the CPU, whose clock counts cycles.
#include <gtest/gtest.h>

#include <algorithm>

#include "codegen/llvm/simd/loaded_code.h"
#include "compiler/compiler.h"
#include "devices/compiled/arguments.h"
#include "il/parser.h"

namespace ilium::ir {
namespace {

struct LimitedRun {
  alignas(16) std::array<uint32_t, size_t{4} * 64> words = {};
  alignas(16) std::array<uint32_t, TimeLimit::kStatusBytes / 4> status = {};
};

/// One group of 64 threads, with g[] as its only slot.
LimitedRun runLimited(const std::string& body, uint64_t cycles) {
  const il::Program program = il::parse(
      "il_cs dcl_num_thread_per_group 64 dcl_literal l0, 1, 5000, 0, 0\n" + body + " end", "k.il");
  compiler::Target target = compiler::hostCpuTarget(Configuration());
  target.passes.timeLimit = {.nanoseconds = cycles, .statusSlot = 1};
  const compiler::Artifact artifact =
      compiler::compile(program, {.slots = {{}}, .groupSize = {64, 1, 1}}, target);

  LimitedRun run;
  devices::Launch launch;
  for (const auto words : {std::span<uint32_t>(run.words), std::span<uint32_t>(run.status)}) {
    launch.bindings.push_back({std::as_writable_bytes(words).data(), words.size_bytes()});
  }
  std::vector<std::byte> arguments(artifact.layout.bytes);
  devices::packArguments(artifact.layout, launch, arguments);
  alignas(64) std::array<std::byte, 65536> scratch = {};
  EXPECT_LE(artifact.traits.scratchBytes, scratch.size());
  const std::atomic<bool> never = false;
  codegen::Work work{.scratch = scratch.data(), .stop = &never, .end = 64};
  const codegen::LoadedCode code(artifact.code);
  do {
    code.entry()(arguments.data(), &work);
  } while (work.position != 0);
  return run;
}

TEST(TimeLimit, EndsEndlessLoops) {
  for (const char* inside : {"", "fence_threads", "if_logicalnz vaTid.x whileloop endloop endif"}) {
    const LimitedRun run = runLimited(
        std::string("whileloop iadd g[vaTid.x], g[vaTid.x], l0.x ") + inside + " endloop", 1 << 22);
    EXPECT_NE(run.status[TimeLimit::kOverdueWord], 0) << inside;
  }
}

TEST(TimeLimit, LeavesAKernelThatIsInTimeAlone) {
  const LimitedRun run = runLimited(
      "whileloop iadd r0, r0, l0.x uge r1, r0, l0.y break_logicalnz r1.x endloop mov g[vaTid.x], "
      "r0",
      uint64_t{1} << 40);
  EXPECT_EQ(run.status[TimeLimit::kOverdueWord], 0);
  EXPECT_EQ(std::ranges::count(run.words, 5000), run.words.size());
}

}  // namespace
}  // namespace ilium::ir
