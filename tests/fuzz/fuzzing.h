// What the fuzzers share. docs/reliability.md says how to run them.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "platform/process.h"
#include "support/envelope.h"
#include "support/error.h"

namespace ilium::fuzz {

/// Each fuzzer defines this. It may throw an Error that blames the input.
void tryInput(std::string_view input);

/// A finding, unless `holds`.
inline void require(bool holds, std::string_view claim) {
  if (holds) return;
  fmt::print(stderr, "It is not so that {}\n", claim);
  std::abort();
}

inline void requireNoInternalError(std::string_view message) {
  require(message.find("internal error") == message.npos,
          fmt::format("the input gets a clear error: {}", message));
}

/// The same file with its size and checksum put right, so that a changed body gets parsed.
inline std::string resealed(std::string_view file) {
  if (file.size() < Envelope::kHeaderBytes) return std::string(file);
  return Envelope{.magic = file.substr(0, 8)}.seal(file.substr(Envelope::kHeaderBytes));
}

}  // namespace ilium::fuzz
