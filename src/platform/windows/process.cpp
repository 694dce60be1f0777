#include "platform/process.h"

#include <io.h>

#include <cstdlib>

#include "platform/folder.h"
#include "platform/windows/command_line.h"
#include "platform/windows/handles.h"
#include "support/windows/wide_text.h"

namespace ilium {
namespace {

/// The command ends if this process is killed. What the command starts in turn does not.
void tieToThisProcess(HANDLE process) {
  HANDLE job = CreateJobObjectW(nullptr, nullptr);
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags =
      JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
  SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
  AssignProcessToJobObject(job, process);
}

std::errc whyNotStarted(DWORD cause) {
  if (cause == ERROR_FILE_NOT_FOUND || cause == ERROR_PATH_NOT_FOUND)
    return std::errc::no_such_file_or_directory;
  return cause == ERROR_ACCESS_DENIED ? std::errc::permission_denied
                                      : std::errc::executable_format_error;
}

}  // namespace

Path programFolder() {
  std::wstring program(UNICODE_STRING_MAX_CHARS, L'\0');
  program.resize(GetModuleFileNameW(nullptr, program.data(), program.size()));
  return absolutePath(program).parent_path();
}

// isatty would take NUL for one too.
bool isTerminal(std::FILE* stream) {
  DWORD mode = 0;
  return GetConsoleMode(std::bit_cast<HANDLE>(_get_osfhandle(_fileno(stream))), &mode) != 0;
}

void setEnvironmentVariable(const char* name, const std::string& value) {
  SetEnvironmentVariableW(widen(name).c_str(), value.empty() ? nullptr : widen(value).c_str());
}

// A process cannot be replaced, so this one waits for the command and then exits as that did.
std::errc becomeCommand(std::span<const std::string> command) {
  const std::optional<Path> program = findProgram(command[0]);
  if (!program) return std::errc::no_such_file_or_directory;
  CommandLine line = commandLineFor(*program, command.subspan(1));
  STARTUPINFOW streams{.cb = sizeof streams,
                       .dwFlags = STARTF_USESTDHANDLES,
                       .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                       .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
                       .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
  PROCESS_INFORMATION started;
  if (!CreateProcessW(line.application.c_str(), line.text.data(), nullptr, nullptr, TRUE,
                      CREATE_SUSPENDED, nullptr, nullptr, &streams, &started)) {
    return whyNotStarted(GetLastError());
  }
  tieToThisProcess(started.hProcess);
  SetConsoleCtrlHandler([](DWORD /*event*/) { return TRUE; }, TRUE);  // Ctrl+C is the command's.
  ResumeThread(started.hThread);
  WaitForSingleObject(started.hProcess, INFINITE);
  DWORD status = EXIT_FAILURE;
  GetExitCodeProcess(started.hProcess, &status);
  ExitProcess(status);
}

}  // namespace ilium
