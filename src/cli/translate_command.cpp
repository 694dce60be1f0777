#include <algorithm>

#include "cli/commands.h"
#include "cli/kernel_file.h"
#include "cli/translation_options.h"
#include "codegen/source/source.h"
#include "devices/cpu/cpu_binary.h"
#include "devices/cuda/ptx_kernel.h"
#include "il/source_text.h"
#include "ir/printer.h"
#include "lower/lower.h"
#include "support/file.h"
#include "support/process.h"
#include "support/thread.h"

namespace ilium::cli {
namespace {

namespace source = codegen::source;

constexpr std::string_view kLanguages[] = {"opencl", "cuda", "ir", "llvm", "ptx", "asm"};

std::string translate(const TranslateOptions& options, const il::Program& program,
                      std::string_view text, const Assumptions& assumptions) {
  const std::string& language = options.language;
  const il::Specialization& specialization = assumptions.specialization;
  if (language == "ptx") return devices::compilePtx(program, specialization).text;
  if (language == "llvm" || language == "asm") {
    const auto output = language == "asm" ? codegen::Output::Assembly : codegen::Output::LlvmIr;
    return devices::compileForCpu(program, specialization, codegen::Processor::host(), output).code;
  }
  const source::Loops loops = options.singleLoops ? source::Loops::Single : source::Loops::Doubled;
  const ir::Kernel kernel = lower::lower(program, specialization, source::targetFor(loops));
  if (language == "ir") return ir::print(kernel);
  const std::string_view path = options.kernel;
  const source::Options style{
      .dialect = language == "cuda" ? source::Dialect::Cuda : source::Dialect::OpenCl,
      .arithmetic = {.exact = options.deviceFlushes ? source::kAllFlushing : uint8_t{},
                     .hidesOperands = options.hideOperands},
      .commentary = {path.substr(path.rfind('/') + 1), text, assumptions.descriptions}};
  return source::emit(kernel, style).text;
}

}  // namespace

int translateKernel(const TranslateOptions& options) {
  if (std::ranges::count(kLanguages, options.language) == 0) {
    fail(ErrorKind::InvalidArgument, "--to takes opencl, cuda, ir, llvm, ptx or asm, not '{}'",
         options.language);
  }
  if ((options.deviceFlushes || options.hideOperands) && options.language != "opencl") {
    fail(ErrorKind::InvalidArgument, "{} goes only with --to opencl",
         options.deviceFlushes ? "--device-flushes" : "--hide-operands");
  }
  if (options.math) setEnvironmentVariable("ILIUM_MATH", *options.math);
  std::string text;
  const runtime::Program program(loadKernel(options.kernel, &text), mathModeSetting());
  const Assumptions assumptions = assumptionsFrom(options, program);

  std::optional<ReplacementFile> file;
  if (options.output && *options.output != "-") file.emplace(*options.output);
  if (file && isSameFile(file->target(), options.kernel)) {
    fail(ErrorKind::InvalidArgument, "the output would replace the kernel, {}", options.kernel);
  }
  std::string result;
  runOnLargeStack([&] {
    result = translate(options, program.parsed(), il::SourceText(text).shown(), assumptions);
  });
  if (!file) {
    fmt::print("{}", result);
    return 0;
  }
  file->write(std::as_bytes(std::span(result)));
  file->commit();
  return 0;
}

}  // namespace ilium::cli
