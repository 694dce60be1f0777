#include "platform/process.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <vector>

#include "support/error.h"

namespace ilium {

Path programFolder() {
  std::error_code error;
  const Path program = std::filesystem::canonical("/proc/self/exe", error);
  if (error)
    fail(ErrorKind::System, "cannot find where this program is installed: /proc is not mounted");
  return program.parent_path();
}

bool isTerminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

void setEnvironmentVariable(const char* name, const std::string& value) {
  setenv(name, value.c_str(), 1);
}

std::errc becomeCommand(std::span<const std::string> command) {
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
  return static_cast<std::errc>(errno);
}

}  // namespace ilium
