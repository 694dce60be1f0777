#include "cli/kernel_file.h"

#include "cli/terminal.h"
#include "il/limits.h"
#include "il/parser.h"
#include "platform/file.h"
#include "platform/thread.h"

namespace ilium::cli {

il::Program parseKernelFile(const std::string& path, std::vector<il::Diagnostic>& warnings,
                            std::string* text) {
  std::string contents = InputFile(path).readRest(il::kMaxSourceBytes);
  il::Program program;
  runOnLargeStack([&] { program = il::parse(contents, path, &warnings); });
  if (text != nullptr) *text = std::move(contents);
  return program;
}

std::shared_ptr<const il::Program> loadKernel(const std::string& path, std::string* text) {
  std::vector<il::Diagnostic> warnings;
  auto program = std::make_shared<const il::Program>(parseKernelFile(path, warnings, text));
  printDiagnostics(warnings);
  return program;
}

}  // namespace ilium::cli
