#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "il/diagnostics.h"
#include "il/notation.h"
#include "il/program.h"
#include "il/stored_text.h"

namespace ilium::il {

/// Parses and validates a kernel, given as UTF-8, UTF-16 or Latin-1. If it has errors, throws a
/// KernelError. Otherwise appends its warnings
/// to `warnings`.
Program parse(std::string_view text, std::string fileName,
              std::vector<Diagnostic>* warnings = nullptr, Notation* notation = nullptr,
              Strictness strictness = Strictness::Strict);

}  // namespace ilium::il
