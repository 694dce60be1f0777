// The process as a whole. These are for Ilium's own programs, not for the library inside a host.
#pragma once

#include <cstdio>
#include <span>
#include <string>
#include <system_error>

#include "platform/file.h"

namespace ilium {

/// The folder that holds the running program.
Path programFolder();

bool isTerminal(std::FILE* stream);

void setEnvironmentVariable(const char* name, const std::string& value);

/// Turns this process into the command, which is looked for along PATH. Returns only on failure.
std::errc becomeCommand(std::span<const std::string> command);

}  // namespace ilium
