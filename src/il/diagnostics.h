#pragma once

#include <string>

#include "il/program.h"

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

}  // namespace ilium::il
