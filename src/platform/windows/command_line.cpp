#include "platform/windows/command_line.h"

#include "platform/folder.h"
#include "platform/windows/handles.h"
#include "support/configuration.h"
#include "support/error.h"
#include "support/text.h"
#include "support/windows/wide_text.h"

namespace ilium {
namespace {

/// By the rules of the C library.
std::wstring quotedWord(const std::wstring& word) {
  if (!word.empty() && word.find_first_of(L" \t\n\"") == word.npos) return word;
  std::wstring text = L"\"";
  size_t backslashes = 0;
  for (const wchar_t letter : word) {
    if (letter == L'"') text.append(backslashes + 1, L'\\');
    backslashes = letter == L'\\' ? backslashes + 1 : 0;
    text += letter;
  }
  return text.append(backslashes, L'\\') + L'"';
}

/// By the rules of cmd.exe, which would take a bare `>` or `&` for its own.
std::wstring quotedForBatch(const std::string& word) {
  if (word.find_first_of("\"%\r\n") != word.npos) {
    fail(ErrorKind::InvalidArgument,
         "a batch file cannot be given '{}': cmd.exe would act on a quote, a % or a line break",
         word);
  }
  const bool isPlain = !word.empty() && word.find_first_of(" \t&|<>^()=,;") == word.npos;
  return widen(isPlain ? word : '"' + word + '"');
}

std::wstring commandProcessor() {
  std::wstring folder(MAX_PATH, L'\0');
  folder.resize(GetSystemDirectoryW(folder.data(), folder.size()));
  return folder + LR"(\cmd.exe)";
}

}  // namespace

std::optional<Path> findProgram(const Path& name) {
  std::string folders =
      name.has_parent_path() ? "" : ';' + environmentVariable("PATH").value_or("");
  std::erase(folders, '"');
  for (const std::string_view folder : split(folders, ";")) {
    for (const std::string_view extension : {"", ".com", ".exe", ".bat", ".cmd"}) {
      if (extension.empty() && !name.has_extension()) continue;
      Path path = systemPath((Path(folder) / name).concat(extension));
      if (pathExists(path) && !isFolder(path)) return path;
    }
  }
  return std::nullopt;
}

CommandLine commandLineFor(const Path& program, std::span<const std::string> arguments) {
  const std::string extension = lowerCase(program.extension().string());
  if (extension == ".bat" || extension == ".cmd") {
    std::wstring text = quotedForBatch(program.string());
    for (const std::string& word : arguments) text += L' ' + quotedForBatch(word);
    return {commandProcessor(), L"cmd.exe /d /v:off /s /c \"" + text + L'"'};
  }
  std::wstring text = quotedWord(program);
  for (const std::string& word : arguments) text += L' ' + quotedWord(widen(word));
  return {program, text};
}

}  // namespace ilium
