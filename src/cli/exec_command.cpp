#include "cli/commands.h"
#include "cli/terminal.h"
#include "runtime/device.h"
#include "support/process.h"
#include "support/settings.h"

namespace ilium::cli {
namespace {

// As a shell reports them.
constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;

void putFirstInPath(const char* variable, const std::string& folder) {
  const std::optional<std::string> rest = readSetting(variable);
  setEnvironmentVariable(variable, rest ? folder + ":" + *rest : folder);
}

}  // namespace

int execCommand(const std::vector<std::string>& command,
                const std::optional<std::string>& devices) {
  if (devices) {
    setEnvironmentVariable("ILIUM_DEVICES", *devices);
    // Few old programs would say why their device is missing.
    runtime::Device::openSelected();
  }

  const std::string sdk = installationFolder();
  for (const char* root : {"CALROOT", "ATISTREAMSDKROOT", "AMDAPPSDKROOT"}) {
    setEnvironmentVariable(root, sdk);
  }
  putFirstInPath("LD_LIBRARY_PATH", sdk + "/lib");
  putFirstInPath("LIBRARY_PATH", sdk + "/lib");
  putFirstInPath("CPATH", sdk + "/include");

  const std::error_code cause = becomeCommand(command);
  printError(fmt::format("cannot run {}: {}", command[0], cause.message()));
  return cause == std::errc::no_such_file_or_directory ? kNotFound : kCannotRun;
}

}  // namespace ilium::cli
