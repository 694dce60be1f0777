// The settings that show what the passes do, and that the manual keeps up with the compiler.
#include <gmock/gmock.h>

#include "compiler/compiling.h"
#include "platform/file.h"

namespace ilium::ir {
namespace {

using testing::HasSubstr;

Kernel shortLoopWith(Setting setting, const std::string& value) {
  const Variant variant(R"(il_cs dcl_num_thread_per_group 1 dcl_literal l0, 1, 3, 0, 0
    whileloop
      mov g[r0.x], r0
      iadd r0.x, r0.x, l0.x
      ieq r1.x, r0.x, l0.y
      break_logicalnz r1.x
    endloop)");
  return compiler::Pipeline(Configuration().with(setting, value))
      .run(variant.program, variant.specialization, {});
}

std::string printedWith(Setting setting, const std::string& value) {
  testing::internal::CaptureStderr();
  shortLoopWith(setting, value);
  return testing::internal::GetCapturedStderr();
}

TEST(Pipeline, LeavesOutAnOptionalPassButNoRequiredOne) {
  EXPECT_EQ(count(shortLoopWith(Setting::DisablePasses, "pair-words"), Op::Loop), 0);
  EXPECT_EQ(count(shortLoopWith(Setting::DisablePasses, "pair-words,unroll-loops"), Op::Loop), 1);
  EXPECT_EQ(count(shortLoopWith(Setting::DisablePasses, "all"), Op::Loop), 1);
  for (const char* name : {"keep-lock-step", "unroll"}) {
    EXPECT_THAT(
        [&] { shortLoopWith(Setting::DisablePasses, name); },
        testing::ThrowsMessage<Error>(testing::AllOf(HasSubstr(name), HasSubstr("unroll-loops"))));
  }
}

TEST(Pipeline, PrintsTheKernelAfterAPass) {
  EXPECT_THAT(printedWith(Setting::PrintAfter, "lower"), HasSubstr("Set v0"));
  const std::string text = printedWith(Setting::PrintAfter, "build-ssa,pair-words");
  EXPECT_THAT(text, testing::StartsWith("; after build-ssa\nBlock"));
  EXPECT_THAT(text, testing::Not(HasSubstr("Set v0")));
  EXPECT_THAT(text, HasSubstr("; pair-words changed nothing"));
}

TEST(Pipeline, TimesEveryPass) {
  const std::string text = printedWith(Setting::TimePasses, "1");
  for (const compiler::Pass& pass : compiler::allPasses())
    EXPECT_THAT(text, HasSubstr(fmt::format(" ms  {}\n", pass.name)));
  EXPECT_EQ(printedWith(Setting::TimePasses, "0"), "");
}

void expectInPage(const char* page, std::string_view name) {
  const std::string text = InputFile(Path(DOCS_FOLDER) / page).readRest(1 << 20);
  EXPECT_NE(text.find(fmt::format("`{}`", name)), std::string::npos) << page << " lacks " << name;
}

TEST(Manual, NamesEveryOperationPassAndSetting) {
  for (const OpInfo& op : kOps) expectInPage("ir.md", op.name);
  for (const compiler::Pass& pass : compiler::allPasses()) expectInPage("ir.md", pass.name);
  for (size_t number = 0; number < kSettings; ++number)
    expectInPage("settings.md", variableOf(static_cast<Setting>(number)));
}

}  // namespace
}  // namespace ilium::ir
