#include "support/process.h"

#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <vector>

#include "support/error.h"

namespace ilium {

std::string installationFolder() {
  char buffer[PATH_MAX];
  if (realpath("/proc/self/exe", buffer) == nullptr) {
    fail(ErrorKind::System, "cannot find where this program is installed: /proc is not mounted");
  }
  const std::string program = buffer;
  return program.substr(0, program.rfind('/', program.rfind('/') - 1));
}

bool isTerminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

void setEnvironmentVariable(const char* name, const std::string& value) {
  setenv(name, value.c_str(), 1);
}

std::error_code becomeCommand(std::span<const std::string> command) {
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
  return {errno, std::generic_category()};
}

}  // namespace ilium
