#include "il/limits.h"

#include <gmock/gmock.h>

#include <random>

#include "il/parsing.h"
#include "il/printer.h"
#include "support/isolation.h"

namespace ilium::il {
namespace {

using testing::HasSubstr;

std::string onSmallStack(const std::string& text) {
  std::string diagnostics;
  isolation::onSmallStack([&] { diagnostics = diagnosticsOf(text); });
  return diagnostics;
}

/// `kernel(size)` must be accepted at the limit and refused just past it.
template <typename Kernel>
void expectLimit(uint32_t limit, std::string_view refusal, Kernel kernel, uint32_t step = 1) {
  EXPECT_EQ(onSmallStack(kernel(limit)), "") << refusal;
  EXPECT_THAT(onSmallStack(kernel(limit + step)), HasSubstr(refusal));
}

std::string callChain(uint32_t depth, uint32_t callsEach) {
  std::string text = "call 1\n";
  for (uint32_t i = 1; i < depth; ++i) {
    text += fmt::format("func {} {}\n", i, repeated(fmt::format("call {} ", i + 1), callsEach));
  }
  return compute(text + fmt::format("func {}", depth));
}

std::string macroChain(uint32_t depth, uint32_t callsEach) {
  std::string text = fmt::format("mdef({}) mend\n", depth);
  for (uint32_t i = 1; i < depth; ++i) {
    text += fmt::format("mdef({}) {} mend\n", i,
                        repeated(fmt::format("mcall({}) (), () ", i + 1), callsEach));
  }
  return text + compute("mcall(1) (), ()");
}

std::string nested(uint32_t depth, std::string_view inner = "") {
  return repeated("if_logicalz r0 ", depth).append(inner) + repeated(" endif", depth);
}

TEST(Limits, BoundSize) {
  expectLimit(kMaxSourceBytes, "the limit is 33554432",
              [](uint32_t n) { return "il_cs end" + std::string(n - 9, ' '); });
  expectLimit(kMaxInstructions, "limit of 250000 instructions",
              [](uint32_t n) { return compute(repeated("nop ", n)); });
  expectLimit(kMaxLiterals, "limit of 250000 literals",
              [](uint32_t n) { return compute(repeated("dcl_literal l0 0 0 0 0 ", n)); });
  expectLimit(kMaxFunctions, "limit of 16384 functions", [](uint32_t n) {
    std::string text;
    while (n > 0) text += fmt::format("func {} ", n--);
    return compute(text);
  });
}

TEST(Limits, BoundNesting) {
  expectLimit(kMaxNesting, "blocks nest deeper than the limit of 128",
              [](uint32_t n) { return compute(nested(n)); });
  expectLimit(kMaxNesting, "blocks and calls nest deeper than the limit of 128", [](uint32_t n) {
    return compute(nested(100, "call 1") + " func 1 " + nested(n - 101));
  });
  expectLimit(kMaxCallDepth, "calls nest deeper than the limit of 32",
              [](uint32_t n) { return callChain(n, 1); });
  expectLimit(kMaxMacroDepth, "macro calls nest deeper than the limit of 32",
              [](uint32_t n) { return macroChain(n, 1); });
  EXPECT_THAT(onSmallStack(callChain(10'000, 1)), HasSubstr("calls nest deeper"));
}

TEST(Limits, BoundExpansion) {
  EXPECT_THAT(onSmallStack(callChain(32, 10)),
              HasSubstr("with its calls expanded, the kernel exceeds"));
  EXPECT_THAT(onSmallStack(macroChain(32, 10)),
              HasSubstr("with its macros expanded, the kernel exceeds"));
  EXPECT_THAT(onSmallStack("mdef(0)_in(1) mend " + compute("mcall(0) (), (r1048575)")),
              HasSubstr("limit of 1048576 temporaries"));
}

TEST(Limits, BoundStorage) {
  auto with = [](std::string_view pattern) {
    return [pattern](uint32_t n) { return compute(fmt::format(fmt::runtime(pattern), n)); };
  };
  expectLimit(kMaxTemporaries - 1, "the highest is 'r1048575'", with("mov r{}, r0"));
  expectLimit(kMaxIndexedElements - 1, "the limit is 8192",
              with("dcl_indexed_temp_array x0[1] dcl_indexed_temp_array x1[{}]"));
  expectLimit(kMaxConstantElements, "limited to 4096 elements", with("dcl_cb cb0[{}]"));
  expectLimit(kMaxIds - 1, "an id must be from 0 to 255", with("dcl_raw_uav_id({})"));
  expectLimit(kMaxGroupThreads / 32, "this group has 1056 threads",
              with("dcl_num_thread_per_group 4, 8, {}"));
  expectLimit(kMaxLdsBytes - 4, "LDS totals 32772 bytes", with("dcl_lds_id(0) 4 dcl_lds_id(1) {}"),
              4);
  expectLimit(8, "LDS totals 49152 bytes",
              with("dcl_num_thread_per_group 1024 dcl_lds_size_per_thread {} lds_read_vec r0, r0"),
              4);
  EXPECT_THAT(diagnosticsOf(compute("dcl_struct_gds_id(0) 65536, 65536")),
              HasSubstr("GDS totals 4294967296 bytes"));
}

// The benchmark's `extremes` shows whether the time for these is linear.
TEST(Limits, HugeTextsGetShortDiagnostics) {
  constexpr size_t kCount = 200'000;
  const std::string kernels[] = {
      compute(repeated("mad r0.x, r1.y_abs, g[r2.x + 1], r3 ", kCount)),
      compute(repeated("mov r0, r1.xy ", kCount)),
      compute(repeated("mov r0, cb0[0] ", kCount)),
      compute("mov" + repeated("_sat", kCount) + " r0, r1" + repeated("_abs", kCount)),
      compute(repeated("a", 10 * kCount)),
      compute("mov r0, " + repeated("r", 10 * kCount)),
      compute("dcl_literal l0, 0." + repeated("3", 10 * kCount) + ", 0, 0, 0"),
      compute("zzz " + repeated("/**/ z", kCount)),
  };
  for (const std::string& kernel : kernels) {
    EXPECT_LT(diagnosticsOf(kernel).size(), 100'000) << kernel.substr(0, 40);
  }
}

TEST(Robustness, DamagedTextIsRefusedOrRoundTrips) {
  const std::string whole =
      "mdef(1)_out(1)_in(1) dcl_literal l0, 1, 2.0, -3, 0x4 iadd out0, in0, l0 mend\n" +
      compute(
          "dcl_num_thread_per_group 8, 8 dcl_cb cb0[4] dcl_struct_lds_id(1) 8, 4\n"
          "dcl_resource_id(0)_type(2d,unnorm)_fmtx(float) ; comment\n"
          "switch vaTid.x case 1 mcall(1) (r0.xy), (cb0[r0.x+1].y) default call 2 endswitch\n"
          "sample_ext_resource(0)_sampler(1)_aoffimmi(1,0.5,0) r1.x0, r0_neg(x), r0, r0.0\n"
          "endmain func 2 whileloop breakc_relop(lt) r0, r1 lds_add_id(1) r0, r1 endloop ret");
  ASSERT_EQ(diagnosticsOf(whole), "");
  std::mt19937 random(1);
  int accepted = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text = whole;
    const std::string piece = trial % 4 ? whole.substr(random() % whole.size(), random() % 12)
                                        : std::string(1, static_cast<char>(random()));
    text.replace(random() % text.size(), trial % 16 ? random() % 6 : text.size(), piece);
    if (diagnosticsOf(text).find(": error: ") != std::string::npos) continue;
    ++accepted;
    ASSERT_EQ(parsed(print(parsed(text))), parsed(text)) << text;
  }
  EXPECT_GT(accepted, 50);
}

}  // namespace
}  // namespace ilium::il
