#include "binding/kernel.h"

#include <algorithm>

#include "il/embedded_kernels.h"
#include "il/limits.h"
#include "il/lint.h"
#include "il/parser.h"
#include "il/reporter.h"
#include "platform/thread.h"

namespace ilium::binding {
namespace {

void reportAgain(const std::vector<il::Diagnostic>& diagnostics, const il::EmbeddedKernel* embedded,
                 il::Reporter& reporter) {
  for (const il::Diagnostic& diagnostic : diagnostics) {
    const il::Location at = embedded ? embedded->inFile(diagnostic.location) : diagnostic.location;
    if (diagnostic.severity == il::Severity::Error) {
      reporter.error(at, "{}", diagnostic.message);
    } else {
      reporter.warning(at, "{}", diagnostic.message);
    }
  }
}

/// All of the file, unless `embedded` is given.
Kernel readKernel(std::string_view contents, const std::string& name,
                  const il::EmbeddedKernel* embedded) {
  Kernel kernel = {.text = embedded ? embedded->text() : ""};
  runOnLargeStack([&] {
    std::vector<il::Diagnostic> parsed;
    il::Notation notation;
    auto program = std::make_shared<il::Program>();
    try {
      *program = il::parse(embedded ? kernel.text : contents, name, &parsed, &notation);
    } catch (const il::KernelError& error) {
      if (embedded == nullptr) throw;
      const il::SourceText file(contents);
      il::Reporter reporter(file, name);
      if (embedded->cutAt) {
        reporter.error(*embedded->cutAt,
                       "the kernel's text stops here, since Ilium does not run the preprocessor; "
                       "expand the file with 'cc -E -P' first, or capture the kernel with "
                       "'ilium exec --capture'");
      } else {
        reportAgain(error.diagnostics(), embedded, reporter);
      }
      reporter.finish();
    }
    if (embedded != nullptr) {
      embedded->moveIntoFile(*program);
      for (auto& [number, location] : notation.outputs) location = embedded->inFile(location);
    }

    const il::Interface interface = il::interfaceOf(*program);
    const il::DataFlow flow = il::dataFlowOf(*program, interface);
    const il::Typing typing(interface, flow);
    kernel.signature = signatureOf(*program, interface, flow, typing);
    kernel.program = std::move(program);

    const std::vector<il::Diagnostic> doubts = il::lint(interface, flow, typing, notation);
    if (parsed.empty() && doubts.empty()) return;
    const il::SourceText file(contents);
    il::Reporter reporter(file, name);
    reportAgain(parsed, embedded, reporter);
    reportAgain(doubts, nullptr, reporter);
    kernel.warnings = reporter.finish();
  });
  return kernel;
}

std::vector<il::EmbeddedKernel> embeddedIn(std::string_view contents, const std::string& name,
                                           std::optional<uint32_t> line) {
  if (contents.size() > il::kMaxSourceBytes) return {};
  std::vector<il::EmbeddedKernel> found;
  try {
    found = il::findEmbeddedKernels(il::SourceText(contents));
  } catch (const Error&) {
    return {};  // It is no text, as the parser has said already.
  }
  if (!line || found.empty()) return found;
  std::erase_if(found, [&](const il::EmbeddedKernel& kernel) {
    return *line + 1 < kernel.firstLine() || *line > kernel.lastLine();
  });
  if (found.empty()) fail(ErrorKind::InvalidArgument, "{} has no kernel at line {}", name, *line);
  // The line before a kernel names it, unless that line has a kernel of its own.
  found.resize(1);
  return found;
}

}  // namespace

Kernel KernelFile::read(std::optional<uint32_t> line, std::string_view choosing) const {
  try {
    return readKernel(contents_, name_, nullptr);
  } catch (const il::KernelError&) {
    const std::vector<il::EmbeddedKernel> found = embeddedIn(contents_, name_, line);
    if (found.empty()) throw;
    if (found.size() == 1) return readKernel(contents_, name_, found.data());
    std::string lines;
    for (const il::EmbeddedKernel& kernel : found) {
      lines += fmt::format("{}{}", lines.empty() ? "" : ", ", kernel.firstLine());
    }
    fail(ErrorKind::InvalidArgument, "{} has {} kernels, at lines {}; choose one as in {}", name_,
         found.size(), lines, fmt::format(fmt::runtime(choosing), name_, found[0].firstLine()));
  }
}

Kernel KernelFile::readStored() const {
  Kernel kernel;
  runOnLargeStack([&] {
    kernel.program = std::make_shared<il::Program>(il::parseStored(contents_, name_));
    const il::Interface interface = il::interfaceOf(*kernel.program);
    const il::DataFlow flow = il::dataFlowOf(*kernel.program, interface);
    kernel.signature = signatureOf(*kernel.program, interface, flow, il::Typing(interface, flow));
  });
  return kernel;
}

std::vector<il::Diagnostic> KernelFile::check(std::optional<uint32_t> line) const {
  std::vector<il::Diagnostic> all;
  const auto checkOne = [&](const il::EmbeddedKernel* embedded) {
    const auto add = [&](const auto& found) { all.insert(all.end(), found.begin(), found.end()); };
    try {
      add(readKernel(contents_, name_, embedded).warnings);
      return true;
    } catch (const il::KernelError& error) {
      add(error.diagnostics());
      return false;
    }
  };
  if (checkOne(nullptr)) return all;
  const std::vector<il::EmbeddedKernel> found = embeddedIn(contents_, name_, line);
  if (!found.empty()) all.clear();
  for (const il::EmbeddedKernel& embedded : found) checkOne(&embedded);
  return all;
}

}  // namespace ilium::binding
