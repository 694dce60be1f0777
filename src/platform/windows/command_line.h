// What Windows leaves to each program that starts another: finding it, and joining its words.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "platform/file.h"

namespace ilium {

/// Looks as cmd.exe does: in the current folder and then along PATH, with each usual extension.
std::optional<Path> findProgram(const Path& name);

struct CommandLine {
  std::wstring application, text;
};

/// The program will read the same words back. Throws if it is a batch file that cannot.
CommandLine commandLineFor(const Path& program, std::span<const std::string> arguments);

}  // namespace ilium
