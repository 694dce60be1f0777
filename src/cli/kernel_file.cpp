#include "cli/kernel_file.h"

#include "cli/terminal.h"
#include "il/limits.h"
#include "support/text.h"

namespace ilium::cli {

std::string KernelPlace::read() const { return InputFile(path).readRest(il::kMaxSourceBytes); }

KernelPlace kernelPlace(const std::string& argument) {
  if (argument == "-") return {"/dev/stdin", "<stdin>"};
  const size_t colon = argument.rfind(':');
  if (colon != std::string::npos && !pathExists(argument)) {
    const std::string file = argument.substr(0, colon);
    const auto line = parseWhole<uint32_t>(std::string_view(argument).substr(colon + 1));
    if (line) return {file, file, line};
  }
  return {argument, argument};
}

binding::Kernel readKernel(const std::string& argument, std::string* text) {
  const KernelPlace place = kernelPlace(argument);
  std::string contents = place.read();
  binding::Kernel kernel = binding::KernelFile(contents, place.name).read(place.line, "{0}:{1}");
  printDiagnostics(kernel.warnings);
  if (text != nullptr) *text = std::move(contents);
  return kernel;
}

}  // namespace ilium::cli
