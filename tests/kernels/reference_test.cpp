// The parts of the reference device and of the runner that a .test file cannot reach.
#include <gmock/gmock.h>

#include <cmath>
#include <cstring>

#include "il/opcodes.h"
#include "kernel_test/runner.h"
#include "support/log.h"

namespace ilium::kernel_test {
namespace {

using devices::reference::TraceStep;
using testing::HasSubstr;

TestCase parseOne(const std::string& text) { return parseTests(text, "inline.test").at(0); }

TestCase computeTest(const std::string& body, const std::string& directives) {
  return parseOne("test t\nkernel\n il_cs_2_0 dcl_num_thread_per_group 4\n" + body + " end\n" +
                  directives);
}

TEST(checker, TracesOneThreadWithWhatItWrote) {
  std::vector<il::Opcode> opcodes;
  std::vector<std::array<std::optional<uint32_t>, 4>> written;
  const auto record = [&](const TraceStep& step) {
    opcodes.push_back(step.instruction->opcode);
    written.push_back(step.written);
  };
  const TestCase test = computeTest(
      " iadd r0.x0, vTid, vTid\n if_logicalz r0.x\n inot r0, r0\n endif\n mov g[vTid.x].z, r0.x\n",
      "bind g[] float32_4 4");
  run(test, devices::makeReferenceDevice({.onTrace = record, .tracedThread = {3, 0, 0}}));

  using enum il::Opcode;
  ASSERT_EQ(opcodes, (std::vector{IAdd, IfZ, Mov}));
  EXPECT_EQ(written[0], (decltype(TraceStep::written){6, 0, {}, {}}));
  EXPECT_EQ(written[2], (decltype(TraceStep::written){std::nullopt, {}, 6, {}}));
}

TEST(checker, LogsEachLineOnceUpToACap) {
  std::string body;
  for (int line = 0; line < 60; ++line) body += " mov g[1], vTid\n";
  LogCapture capture(LogLevel::Warning);
  run(computeTest(body, "bind g[] float32_4 1\nlaunches 2"), devices::makeReferenceDevice());

  const std::vector<std::string> messages = capture.take();
  ASSERT_EQ(messages.size(), 51U);
  EXPECT_THAT(messages[1], HasSubstr("kernel:3:1: out-of-range"));
  EXPECT_THAT(messages[50], HasSubstr("the rest are left out"));
}

TEST(runner, ComparesOnlyWhatIsCertain) {
  const Outcome reference = runOnReference(
      computeTest(" if_logicalz vTid.x add g[0].y, g[0].x, g[0].x sin g[0].z, g[0].z endif\n",
                  "bind g[] float32_4 1 nan 0 1.0 7"));
  const auto withByte = [&](size_t index, uint8_t value) {
    Outcome other = reference;
    other.contents["g[]"][index] = std::byte{value};
    return differences(reference, other);
  };
  EXPECT_THAT(withByte(0, 1), HasSubstr("word 0 of g[]"));
  EXPECT_EQ(withByte(4, 1), "");
  EXPECT_THAT(withByte(7, 0), HasSubstr("word 1 of g[]"));
  EXPECT_EQ(withByte(8, 0xA0), "");
  EXPECT_THAT(withByte(11, 0), HasSubstr("word 2 of g[]"));
}

/// Whether a device that gives `found` for the instruction's component x agrees with the reference.
bool accepts(const std::string& instructions, const std::string& operands, double found) {
  const Outcome reference =
      runOnReference(computeTest(" if_logicalz vTid.x mov r1, g[0].x mov r2, g[0].y " +
                                     instructions + " mov g[0].x, r0 endif\n",
                                 "bind g[] float32_4 1 " + operands));
  Outcome other = reference;
  const auto single = static_cast<float>(found);
  std::memcpy(other.contents["g[]"].data(), &single, sizeof single);
  return differences(reference, other).empty();
}

TEST(runner, HoldsApproximateResultsToTheirBounds) {
  struct Case {
    std::string instructions, operands;
    double exact, bound;
  };
  const double tangent = std::tan(1.5), power = std::pow(3.0, 5.0);
  const Case cases[] = {
      {"sin r0, r1", "0.001", std::sin(double{0.001F}), 0x1p-20},
      {"cos_vec r0, r1 mov r0, r0_neg(x)", "2.0", -std::cos(2.0), 0x1p-20},
      {"tan r0, r1", "1.5", tangent, 0x1p-19 * (1 + tangent * tangent)},
      {"rsq r0, r1", "1e10", 1e-5, 0x1p-21 * 1e-5},
      {"exp r0, r1", "40.5", std::exp2(40.5), 0x1p-21 * std::exp2(40.5)},
      {"exn r0, r1", "-9.0", std::exp(-9.0), 0x1p-21 * 10 * std::exp(-9.0)},
      {"log r0, r1", "1.0", 0, 0x1p-21},
      {"ln r0, r1", "1e9", std::log(1e9), 0x1p-21 * std::log(1e9)},
      {"pow r0, r1, r2", "3.0 5.0", power, 0x1p-20 * (6 + 5 * std::log2(3.0)) * power},
      {"nrm_nrm4 r0, r1", "3.0", 0.5, 0x1p-21},
  };
  for (const auto& [instructions, operands, exact, bound] : cases) {
    SCOPED_TRACE(instructions);
    for (const double side : {-1, 1}) {
      EXPECT_TRUE(accepts(instructions, operands, exact + side * 0.99 * bound));
      EXPECT_FALSE(accepts(instructions, operands, exact + side * 1.6 * bound));
    }
    EXPECT_FALSE(accepts(instructions, operands, std::nan("")));
  }
}

TEST(runner, SkipsWhatIsComputedFromAnApproximateResult) {
  for (const char* use : {"flr r0, r0", "sin r0, r0", "inot r0, r0", "mov_x2 r0, r0"}) {
    EXPECT_TRUE(accepts(std::string("sin r0, r1 ") + use, "1.0", 1e6)) << use;
  }
}

TEST(runner, NoticesEachKindOfWrongExpectation) {
  for (const std::string wrong : {"-0.0 _*3", "nan _*3", "_ 1.1~0.09 _ _", "_ _ nand"}) {
    const TestCase test = computeTest("", "bind g[] float32_4 1 0.0 1.0 0 0\nexpect g[] " + wrong);
    const Outcome outcome = {.contents = {{"g[]", test.buffers[0].contents}}};
    EXPECT_NE(unmetExpectations(test, outcome), "") << wrong;
  }
  const TestCase test = computeTest(" mov g[1], vTid\n", "bind g[] float32_4 1\nmarks g[] UEEE");
  const std::string faults = unmetCheckerExpectations(test, runOnReference(test));
  EXPECT_THAT(faults, HasSubstr("expected no finding"));
  EXPECT_THAT(faults, HasSubstr("the marks of g[]"));
}

TEST(runner, RefusesAnExpectationThatIsTooShort) {
  EXPECT_THAT([] { parseOne("test t\nbind o0 float32_2 1\nexpect o0 1"); },
              testing::ThrowsMessage<Error>(HasSubstr("inline.test:3: 4 bytes are expected of 8")));
}

}  // namespace
}  // namespace ilium::kernel_test
