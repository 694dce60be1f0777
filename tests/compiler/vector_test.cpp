// How kernels are fitted to a CPU's vectors.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "codegen/llvm/simd/lane_count.h"
#include "codegen/llvm/simd/simd.h"
#include "compiler/compiling.h"
#include "ir/analysis/addresses.h"
#include "ir/analysis/bundles.h"

namespace ilium::ir {
namespace {

using codegen::InstructionSet;

const compiler::Target kAvx2 = compiler::cpuTarget(InstructionSet::Avx2);
const compiler::Target kAvx512 = compiler::cpuTarget(InstructionSet::Avx512);

unsigned chooseLaneCount(const Kernel& kernel, const compiler::Target& target) {
  return codegen::chooseLaneCount(kernel, std::get<codegen::SimdTarget>(target.backEnd));
}

Kernel compileFor(const compiler::Target& processor, const std::string& body) {
  return compile(
      "il_ps_2_0 dcl_output_generic o0 dcl_cb cb0[1] dcl_literal l0, 0, 1, 0, 0\n"
      "dcl_resource_id(0)_type(2d,unnorm) dcl_resource_id(1)_type(2d,unnorm)\n"
      "ftoi r0, vWinCoord0\n" +
          body,
      processor.passes);
}

/// Each thread keeps `rows` sums of four floats.
std::string blockProduct(int rows, const std::string& extra = "",
                         const std::string& onFactor = "") {
  std::string loop = onFactor + "\n";
  std::string total;
  for (int row = 0; row < rows; ++row) {
    if (row % 4 == 0) loop += fmt::format("load_resource(1)_aoffimmi({},0,0) r2, r0.yz\n", row / 4);
    loop += fmt::format("mad r{0}, r2.{1}, r1, r{0}\n", 10 + row, std::string(4, "xyzw"[row % 4]));
    total += fmt::format("add r3, r3, r{}\n", 10 + row);
  }
  return fmt::format(
      "mov r0.z, l0.x whileloop ige r4.x, r0.z, cb0[0].x break_logicalnz r4.x\n"
      "load_resource(0) r1, r0.xz\n{}{}\niadd r0.z, r0.z, l0.y endloop\n{}mov o0, r3",
      loop, extra, total);
}

Values fastLoopsOf(const Kernel& kernel) {
  Values loops = find(*kernel.body, Op::Loop);
  std::erase_if(loops, [](Value loop) { return loop->is(Role::Cold); });
  return loops;
}

bool isBundled(const Kernel& kernel, Value word) {
  return Bundles(kernel, Divergence::inVector(kernel, 8)).holding(word) != nullptr;
}

TEST(Bundles, ASumOfElementsIsTakenApartOnce) {
  const Kernel kernel = compileFor(kAvx2, R"(
    load_resource(0) r1, r0
    load_resource(1) r2, r0
    add r1, r1, r2
    add r1.xy, r1.xyxy, r1.zwzw
    mov o0, r1.xyxy)");
  const Values sums = find(*kernel.body, Op::FAdd);
  ASSERT_EQ(sums.size(), 6);
  for (size_t number = 0; number < sums.size(); ++number)
    EXPECT_EQ(isBundled(kernel, sums[number]), number < 4);
}

TEST(Bundles, NoneIsMadeWhereItWouldAddTransposing) {
  const Kernel kernel = compileFor(kAvx2, R"(
    load_resource(0) r1, r0
    iadd r2, r1, l0.yyyy
    ixor o0, r2, r1.wzyx)");
  EXPECT_FALSE(isBundled(kernel, find(*kernel.body, Op::Load).at(0)->results[0]));
}

TEST(Bundles, TakeThePlaceOfMoreLanes) {
  std::string chain = "load_resource(0) r1, r0\n";
  for (int step = 0; step < 20; ++step) chain += "mad_ieee r1, r1, r1, cb0[0]\n";
  EXPECT_EQ(chooseLaneCount(compileFor(kAvx2, chain + "mov o0, r1"), kAvx2), 8);
  EXPECT_EQ(chooseLaneCount(compileFor(kAvx2, chain + "mov o0, r1.x"), kAvx2), 16);
}

TEST(Bundles, StreamOneLineAtATimeWhereThatIsFaster) {
  const compiler::Target zen5 = compiler::cpuTarget(InstructionSet::Avx512, "znver5");
  const auto lanesOn = [](const compiler::Target& processor, const std::string& second) {
    const std::string body = "load_resource(0) r1, r0\n" + second + "\nmul o0, r1, r2";
    return chooseLaneCount(compileFor(processor, body), processor);
  };
  EXPECT_EQ(lanesOn(zen5, "load_resource(1) r2, r0"), 4);
  EXPECT_EQ(lanesOn(zen5, "mov r2, cb0[0]"), 4);
  EXPECT_GE(lanesOn(zen5, "load_resource(1) r2, r0.yx"), 16);
  EXPECT_GE(lanesOn(zen5, "sin_vec r2, r1"), 16);
  EXPECT_GE(lanesOn(kAvx512, "load_resource(1) r2, r0"), 16);
}

TEST(BlockProducts, GiveUpLanesUntilTheirSumsFit) {
  // Eight sums take 8 of 16 registers with two lanes, and 16 of 32 with eight.
  EXPECT_EQ(chooseLaneCount(compileFor(kAvx2, blockProduct(8)), kAvx2), 2);
  EXPECT_EQ(chooseLaneCount(compileFor(kAvx512, blockProduct(8)), kAvx512), 8);
  EXPECT_GE(chooseLaneCount(compileFor(kAvx2, blockProduct(1)), kAvx2), 8);
}

TEST(BlockProducts, AreSplitOnlyIfTheyStillDoNotFit) {
  EXPECT_EQ(fastLoopsOf(compileFor(kAvx2, blockProduct(8))).size(), 1);
  EXPECT_EQ(fastLoopsOf(compileFor(kAvx512, blockProduct(16))).size(), 1);
  const Kernel kernel = compileFor(kAvx2, blockProduct(16));
  ASSERT_EQ(fastLoopsOf(kernel).size(), 2);
  for (Value loop : fastLoopsOf(kernel)) EXPECT_EQ(loop->parameters.size(), 8 * 4 + 1);
}

TEST(BlockProducts, AreNotSplitIfThatRepeatsACostlyFactor) {
  const Kernel kernel = compileFor(kAvx2, blockProduct(16, "", "sin_vec r1, r1 exp_vec r1, r1"));
  EXPECT_EQ(fastLoopsOf(kernel).size(), 1);
}

TEST(BlockProducts, HeedTheTimeLimitInEachIterationIfThoseAreSlow) {
  const auto kindOfLoop = [](const std::string& onFactor) {
    return fastLoopsOf(compileFor(kAvx2, blockProduct(1, "", onFactor))).at(0)->role();
  };
  EXPECT_EQ(kindOfLoop(""), Role::Quick);
  EXPECT_NE(kindOfLoop("sin_vec r1, r1 exp_vec r1, r1"), Role::Quick);
  EXPECT_NE(kindOfLoop("udiv r1, r0.xxxx, r1 umod r1, r0.yyyy, r1"), Role::Quick);
}

TEST(BlockProducts, HaveNoCheckAndNoFixedBreakInTheFastLoop) {
  const Kernel kernel = compileFor(kAvx2, blockProduct(8, "break_logicalnz cb0[0].y"));
  const Node& loop = *fastLoopsOf(kernel).at(0);
  EXPECT_EQ(find(loop, Op::If).size(), 1);
  ASSERT_FALSE(find(loop, Op::Load).empty());
  for (Value load : find(loop, Op::Load)) EXPECT_EQ(load->access.bounds, Bounds::Proven);
}

TEST(Loads, WaitForTheirFirstUseUnlessSomethingMayWriteThere) {
  const Kernel kernel = compileFor(kAvx2, R"(
    load_resource(0)_aoffimmi(-1,0,0) r1, r0
    mov r2, g[r0.x]
    load_resource(0) r3, r0
    load_resource(1) r4, r0
    add r5.x, r3.x, r4.x
    mov g[r0.x].x, r5.x
    add o0, r1.x, r2.x)");
  std::vector<std::string> order;
  walk(*kernel.body, [&](const Node& node) {
    if (node.accessesMemory()) order.push_back(kernel.bufferOf(node).name);
  });
  EXPECT_EQ(order, (std::vector<std::string>{"g[]", "i0", "i1", "g[]", "i0", "o0"}));
}

TEST(Gathers, AreLeftToProcessorsThatAreGoodAtThem) {
  const auto hasFastGather = [](const char* name) {
    return std::get<codegen::SimdTarget>(compiler::cpuTarget(InstructionSet::Avx512, name).backEnd)
        .hasFastGather;
  };
  EXPECT_TRUE(hasFastGather("sapphirerapids"));
  EXPECT_FALSE(hasFastGather("icelake-server"));
  EXPECT_FALSE(hasFastGather("znver4"));
}

TEST(Fences, AreLeftToTheLastVectorOnlyAtABarrier) {
  const compiler::Target processor = compiler::hostCpuTarget(Configuration());
  const auto blockOfFence = [&](const std::string& header) {
    const Variant variant(header + " mov g[0], g[1] fence_threads_memory mov g[2], g[3]");
    const std::string code = compiler::compile(variant.program, variant.specialization, processor,
                                               compiler::Stage::LlvmIr)
                                 .code;
    const size_t fence = code.find("fence seq_cst");
    EXPECT_NE(fence, std::string::npos);
    const size_t block = code.rfind("\n\n", fence) + 2;
    return code.substr(block, code.find(':', block) - block);
  };
  EXPECT_EQ(blockOfFence("il_cs_2_0 dcl_num_thread_per_group 256"), "last_vector");
  EXPECT_NE(blockOfFence("il_ps_2_0"), "last_vector");
}

TEST(Addresses, AreFollowedFromGroupToGroup) {
  const Kernel kernel = compile(R"(il_cs_2_0
    dcl_num_thread_per_group 64 dcl_raw_uav_id(0) dcl_literal l0, 4, 8192, 0, 0
    imul r0.x, vTidInGrpFlat.x, l0.x
    imad r0.x, vThreadGrpIdFlat.x, l0.y, r0.x
    uav_raw_load_id(0) r1.x, r0.x
    uav_raw_store_id(0) mem.x, r1.x, r0.x)");
  AddressAnalysis addresses(kernel);
  const auto stepOf = [&](Op op) {
    return addresses.factorOf(find(*kernel.body, op).at(0)->address().x, Op::GroupId, 0);
  };
  EXPECT_EQ(stepOf(Op::Load), 8192 / 4);
  EXPECT_EQ(stepOf(Op::Store), 0);
}

}  // namespace
}  // namespace ilium::ir
