#pragma once

#include <string>
#include <vector>

#include "cli/commands.h"
#include "runtime/program.h"

namespace ilium::cli {

/// What a launch would learn from its bindings, and a translation must be told.
struct Assumptions {
  il::Specialization specialization;
  std::vector<std::string> descriptions;  ///< What each slot must hold, for people.
};

Assumptions assumptionsFrom(const TranslateOptions& options, const runtime::Program& program);

}  // namespace ilium::cli
