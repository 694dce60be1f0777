#pragma once

#include <string>
#include <vector>

#include "il/program.h"
#include "support/error.h"

namespace ilium::il {

enum class Severity : uint8_t { Warning, Error };

struct Diagnostic {
  Severity severity = Severity::Error;
  Location location;
  std::string message;
  /// As a compiler shows it: `file:line:column: severity: message`, the source line and a caret,
  /// each ending in a newline.
  std::string rendered;
};

/// The Error that the parser throws. Its message is all of the diagnostics, rendered.
class KernelError : public Error {
 public:
  KernelError(const std::string& message, std::vector<Diagnostic> diagnostics)
      : Error(ErrorKind::InvalidKernel, message), diagnostics_(std::move(diagnostics)) {}

  /// Errors and warnings, in the order of the text.
  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

 private:
  std::vector<Diagnostic> diagnostics_;
};

}  // namespace ilium::il
