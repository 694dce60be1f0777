#include "capture/recorder.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "platform/folder.h"
#include "platform/process.h"
#include "runtime/device.h"
#include "support/configuration.h"

namespace ilium::cli {
namespace {

// As a shell reports them.
constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;

void putFirstInPath(const char* variable, const std::string& folder) {
  const std::optional<std::string> rest = environmentVariable(variable);
  setEnvironmentVariable(variable, rest ? folder + ":" + *rest : folder);
}

void askForCapture(const std::string& folder, const ExecOptions& options) {
  makeFolders(folder);
  requireWritable(folder);
  for (const FileEntry& file : listFiles(folder)) {
    if (!file.name.starts_with(capture::kKernelPrefix)) continue;
    fail(ErrorKind::InvalidArgument, "{} already holds a capture; choose another folder", folder);
  }
  setEnvironmentVariable(variableOf(Setting::CaptureDir), absolutePath(folder));
  setEnvironmentVariable(variableOf(Setting::CaptureLaunches),
                         std::to_string(options.captureLaunches));
  setEnvironmentVariable(variableOf(Setting::CaptureMb), std::to_string(options.captureMegabytes));
}

}  // namespace

int execCommand(const ExecOptions& options) {
  if (options.devices) {
    setEnvironmentVariable(variableOf(Setting::Devices), *options.devices);
    // Few old programs would say why their device is missing.
    runtime::Device::openSelected();
  }
  if (options.capture) askForCapture(*options.capture, options);

  const Path sdk = installationFolder();
  for (const char* root : {"CALROOT", "ATISTREAMSDKROOT", "AMDAPPSDKROOT"}) {
    setEnvironmentVariable(root, sdk);
  }
  putFirstInPath("LD_LIBRARY_PATH", sdk / "lib");
  putFirstInPath("LIBRARY_PATH", sdk / "lib");
  putFirstInPath("CPATH", sdk / "include");
  putFirstInPath("CMAKE_PREFIX_PATH", sdk);
  putFirstInPath("PKG_CONFIG_PATH", sdk / "lib/pkgconfig");

  const std::error_code cause = becomeCommand(options.command);
  printError(fmt::format("cannot run {}: {}", options.command[0], cause.message()));
  return cause == std::errc::no_such_file_or_directory ? kNotFound : kCannotRun;
}

}  // namespace ilium::cli
