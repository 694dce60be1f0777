// IL from an image, a capture or a pickle. The first release accepted text that is now refused, and
// what it stored must still open.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "il/diagnostics.h"
#include "il/program.h"

namespace ilium::il {

struct SuffixToken;

enum class Strictness : uint8_t {
  Strict,
  /// As the first release read text: of two suffixes or LDS sharing modes the last counts, any
  /// global flag passes, `;DEBUGSTART` is a plain comment, `init_shared_registers` does nothing,
  /// and `stripIgnored` applies.
  Lenient,
};

/// As `parse`. Only an earlier release can have stored text that `parse` refuses, so such text is
/// read leniently.
Program parseStored(std::string_view text, std::string fileName,
                    std::vector<Diagnostic>* warnings = nullptr);

/// Drops the arguments that the first release ignored. Returns whether it ignored the whole suffix.
bool stripIgnored(SuffixToken& suffix);

}  // namespace ilium::il
