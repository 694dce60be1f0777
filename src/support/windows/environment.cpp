#include <windows.h>

#include "support/configuration.h"
#include "support/windows/wide_text.h"

namespace ilium {
namespace {

/// cmd.exe's `set` keeps quotes, and the space before an `&`. No name of a file can have either.
std::optional<std::string> asMeant(std::string value) {
  value.erase(value.find_last_not_of(' ') + 1);
  if (value.starts_with('"') && value.find('"', 1) == value.size() - 1)
    value = value.substr(1, value.size() - 2);
  return value.empty() ? std::nullopt : std::optional(std::move(value));
}

}  // namespace

// Each C library in a process has its own copy of the environment, so this asks the system.
std::optional<std::string> environmentVariable(const char* name) {
  const std::wstring wideName = widen(name);
  for (std::wstring value;;) {
    const DWORD length = GetEnvironmentVariableW(wideName.c_str(), value.data(), value.size() + 1);
    if (length == 0) return std::nullopt;
    if (length <= value.size()) return asMeant(narrow({value.data(), length}));
    value.resize(length);
  }
}

}  // namespace ilium
