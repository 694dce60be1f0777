// IL text, through the parser, the printer, lowering and every pass.
#include <algorithm>
#include <random>

#include "codegen/llvm/gpu/ptx.h"
#include "compiler/compiler.h"
#include "fuzz/fuzzing.h"
#include "il/parser.h"
#include "il/printer.h"
#include "runtime/formats.h"
#include "runtime/specialization.h"

namespace ilium::fuzz {
namespace {

using Random = std::minstd_rand;

il::Specialization anySpecialization(const il::Program& program, Random& random) {
  const auto flip = [&] { return random() % 2 == 0; };
  il::Specialization chosen{.math = flip() ? MathMode::Fast : MathMode::Exact};
  const auto formats = runtime::calFormats();
  for (const il::Slot& slot : il::interfaceOf(program).slots) {
    const bool isImage = slot.kind == il::SlotKind::Input || slot.kind == il::SlotKind::Output;
    chosen.slots.push_back(
        {.format = isImage && flip() ? formats[random() % formats.size()].format : il::Format(),
         .wholeElements = flip(),
         .large = flip(),
         .aliased = flip(),
         .hostCopy = slot.kind == il::SlotKind::Constant && flip()});
  }
  const auto anyWrap = [&] { return static_cast<il::Wrap>(random() % 6); };
  for (il::Sampler& sampler : chosen.samplers) {
    if (flip()) sampler = {.linear = flip(), .fetch4 = flip(), .wrap = {anyWrap(), anyWrap()}};
  }
  if (program.kind == il::KernelKind::Compute) {
    chosen.groupSize = program.declarations.groupSize.value_or(
        il::Extent{program.declarations.maxGroupThreads.value_or(96), 1, 1});
  }
  return chosen;
}

}  // namespace

void tryInput(std::string_view input) {
  const il::Program program = il::parse(input, "fuzz.il");
  const std::string printed = il::print(program);
  try {
    require(il::print(il::parse(printed, "printed.il")) == printed, "printing is stable");
  } catch (const Error& error) {
    require(false, fmt::format("the printed kernel parses: {}", error.what()));
  }

  Random random(input.size());
  const il::Specialization specialization = anySpecialization(program, random);
  // LLVM would take most of the time, so its targets stop at the IR.
  const auto compile = [&](const compiler::Target& target,
                           compiler::Stage stage = compiler::Stage::Ir) {
    compiler::compile(program, specialization, target, stage);
  };
  namespace source = codegen::source;
  switch (random() % 4) {
    case 0: return compile(compiler::cpuTarget(codegen::InstructionSet::Sse42));
    case 1: return compile(compiler::cpuTarget(codegen::InstructionSet::Avx2));
    case 2: return compile(compiler::ptxTarget(specialization));
    default:
      compile(compiler::translationTarget(
                  {.dialect = random() % 2 == 0 ? source::Dialect::Cuda : source::Dialect::OpenCl,
                   .commentary = {"fuzz.il", input,
                                  std::vector<std::string>(specialization.slots.size())}}),
              compiler::Stage::Text);
  }
}

}  // namespace ilium::fuzz

/// Moves whole lines from one kernel into another, which keeps far more of the results valid.
extern "C" size_t LLVMFuzzerCustomCrossOver(const char* first, size_t firstSize, const char* second,
                                            size_t secondSize, char* out, size_t capacity,
                                            unsigned seed) {
  ilium::fuzz::Random random(seed);
  const auto anyLineStart = [&](std::string_view text) {
    return text.rfind('\n', random() % (text.size() + 1)) + 1;
  };
  std::string result(first, firstSize);
  std::string_view lines(second, secondSize);
  lines.remove_prefix(anyLineStart(lines));
  const size_t end = random() % 2 == 0 ? lines.find('\n') + 1 : anyLineStart(lines);
  result.insert(anyLineStart(result), lines.substr(0, end));
  return result.copy(out, capacity);
}
