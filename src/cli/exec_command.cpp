#include <algorithm>
#include <fstream>

#include "capture/recorder.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "platform/folder.h"
#include "platform/process.h"
#include "runtime/device.h"
#include "support/configuration.h"
#include "support/system.h"

namespace ilium::cli {
namespace {

// As a shell reports them.
constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;

constexpr char kI386Client[] = "lib/x86/libaticalrt.so";

void putFirstInPath(const char* variable, Path folder, char separator = kPathSeparator) {
  const std::string first = folder.make_preferred().string();
  const std::optional<std::string> rest = environmentVariable(variable);
  setEnvironmentVariable(variable, rest ? first + separator + *rest : first);
}

// The loader and the linker pass over libraries that are for the other word size.
void offerLibraries(const Path& sdk) {
  if constexpr (kIsWindows) {
    putFirstInPath("PATH", programFolder());  // Its files may have been copied out of `bin`.
    for (const char* folder : {"lib/x86", "lib/x86_64"})
      putFirstInPath("LIBRARY_PATH", sdk / folder);
    return;
  }
  for (const char* variable : {"LD_LIBRARY_PATH", "LIBRARY_PATH"}) {
    if (pathExists(sdk / kI386Client)) putFirstInPath(variable, sdk / "lib/x86");
    putFirstInPath(variable, sdk / "lib");
  }
  if (pathExists(sdk / "lib/windows")) putFirstInPath("WINEPATH", sdk / "lib/windows", ';');
}

void askForCapture(const std::string& folder, const ExecOptions& options) {
  makeFolders(folder);
  requireWritable(folder);
  for (const FileEntry& file : listFiles(folder)) {
    if (!file.name.starts_with(capture::kKernelPrefix)) continue;
    fail(ErrorKind::InvalidArgument, "{} already holds a capture; choose another folder", folder);
  }
  setEnvironmentVariable(variableOf(Setting::CaptureDir), absolutePath(folder).string());
  setEnvironmentVariable(variableOf(Setting::CaptureLaunches),
                         std::to_string(options.captureLaunches));
  setEnvironmentVariable(variableOf(Setting::CaptureMb), std::to_string(options.captureMegabytes));
}

bool is32BitProgram(const Path& program) {
  // Opening a pipe would wait for a writer.
  std::error_code ignored;
  if (!program.has_parent_path() || !std::filesystem::is_regular_file(program, ignored))
    return false;
  constexpr std::string_view kElf32 = "\177ELF\1";
  std::string start(kElf32.size(), '\0');
  std::ifstream(program, std::ios::binary).read(start.data(), std::ssize(start));
  return start == kElf32;
}

bool isWine(const Path& program) {
  return program.filename() == "wine" || program.filename() == "wine64";
}

/// In the C locale Wine reads paths as ASCII, and would not find the SDK in any other folder.
void letWineRead(const Path& sdk) {
  if (std::ranges::all_of(sdk.string(), [](unsigned char byte) { return byte < 0x80; })) return;
  const std::optional<std::string> all = environmentVariable("LC_ALL");
  const std::string locale = all.value_or(
      environmentVariable("LC_CTYPE").value_or(environmentVariable("LANG").value_or("C")));
  if (locale == "C" || locale == "POSIX")
    setEnvironmentVariable(all ? "LC_ALL" : "LC_CTYPE", "C.UTF-8");
}

/// A search path has no way to quote its separators.
void requireSearchable(const Path& sdk) {
  const std::string text = sdk.string();
  const size_t at = text.find_first_of(kIsWindows ? ";" : ":;");
  if (at == std::string::npos) return;
  fail(ErrorKind::InvalidArgument,
       "programs cannot find libraries in {}, because of the '{}'; rename or move that folder",
       text, text[at]);
}

/// The program itself would only say that it finds no CAL, or no card.
void warnOfMissingClient(const Path& program, const Path& sdk) {
  const auto warn = [](const char* programs, const char* compiler) {
    printWarning(
        fmt::format("this SDK has no CAL libraries for {} programs; build it again with "
                    "{} installed, as docs/clients.md describes",
                    programs, compiler));
  };
  if (isWine(program)) {
    if (!pathExists(sdk / "lib/windows")) warn("Windows", "MinGW");
  } else if (!pathExists(sdk / kI386Client) && is32BitProgram(program)) {
    warn("32-bit", "i686-linux-gnu-g++");
  }
}

}  // namespace

int execCommand(const ExecOptions& options) {
  const Path sdk = programFolder().parent_path();
  requireSearchable(sdk);
  if (options.devices) {
    setEnvironmentVariable(variableOf(Setting::Devices), *options.devices);
    // Few old programs would say why their device is missing.
    runtime::Device::openSelected();
  }
  if (options.capture) askForCapture(*options.capture, options);

  if (isWine(options.command[0])) letWineRead(sdk);
  for (const char* root : {"CALROOT", "ATISTREAMSDKROOT", "AMDAPPSDKROOT"}) {
    setEnvironmentVariable(root, sdk.string());
  }
  offerLibraries(sdk);
  putFirstInPath("CPATH", sdk / "include");
  putFirstInPath("CMAKE_PREFIX_PATH", sdk);
  putFirstInPath("PKG_CONFIG_PATH", sdk / "lib/pkgconfig");

  if (!kIsWindows) warnOfMissingClient(options.command[0], sdk);
  const std::error_code cause = std::make_error_code(becomeCommand(options.command));
  printError(fmt::format("cannot run {}: {}", options.command[0], cause.message()));
  return cause == std::errc::no_such_file_or_directory ? kNotFound : kCannotRun;
}

}  // namespace ilium::cli
