#include "platform/folder.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "platform/windows/privacy.h"
#include "support/windows/wide_text.h"

namespace ilium {
namespace {

int64_t nanosecondsSince1970(FILETIME time) {
  constexpr int64_t kTicksBefore1970 = 116'444'736'000'000'000, kNanosecondsInTick = 100;
  return (std::bit_cast<int64_t>(time) - kTicksBefore1970) * kNanosecondsInTick;
}

/// In order. Like a shell, it leaves out the names that begin with a dot.
std::vector<std::string> matchesOf(const Path& pattern) {
  std::vector<std::string> matches;
  WIN32_FIND_DATAW entry;
  HANDLE search = FindFirstFileW(pattern.c_str(), &entry);
  if (search == INVALID_HANDLE_VALUE) return matches;
  const std::unique_ptr<void, decltype(&FindClose)> owned(search, FindClose);
  do {
    if (entry.cFileName[0] != L'.')
      matches.push_back((pattern.parent_path() / entry.cFileName).string());
  } while (FindNextFileW(search, &entry));
  std::ranges::sort(matches);
  return matches;
}

}  // namespace

void makeFolders(const Path& path) {
  if (isFolder(path)) return;
  if (path.has_relative_path() && path.has_parent_path()) makeFolders(path.parent_path());
  if (CreateDirectoryW(systemPath(path).c_str(), privateAccess())) return;
  const DWORD cause = GetLastError();
  if (!isFolder(path)) failTo("make the folder", path, cause);
}

bool isFolder(const Path& path) {
  const DWORD attributes = GetFileAttributesW(systemPath(path).c_str());
  return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
}

bool isPrivateFolder(const Path& path) {
  const OwnedHandle folder = isFolder(path) ? openExisting(path, READ_CONTROL) : nullptr;
  return folder && excludesOtherWriters(folder.get());
}

void requireWritable(const Path& folder) {
  if (!openExisting(folder, FILE_ADD_FILE)) failTo("write to", folder);
}

Path absolutePath(const Path& path) {
  const OwnedHandle file = openExisting(path, 0);
  if (!file) failTo("find", path);
  return finalPathOf(file.get(), path);
}

std::vector<FileEntry> listFiles(const Path& folder) {
  std::vector<FileEntry> files;
  WIN32_FIND_DATAW entry;
  HANDLE search = FindFirstFileW(systemPath(folder / "*").c_str(), &entry);
  if (search == INVALID_HANDLE_VALUE) {
    if (GetLastError() != ERROR_FILE_NOT_FOUND) failTo("read", folder);
    return files;
  }
  const std::unique_ptr<void, decltype(&FindClose)> owned(search, FindClose);
  do {
    if ((entry.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0) continue;
    files.push_back({narrow(entry.cFileName), folder / entry.cFileName,
                     uint64_t{entry.nFileSizeHigh} << 32 | entry.nFileSizeLow,
                     nanosecondsSince1970(entry.ftLastWriteTime)});
  } while (FindNextFileW(search, &entry));
  if (GetLastError() != ERROR_NO_MORE_FILES) failTo("read", folder);
  return files;
}

std::vector<std::string> expandWildcards(const std::vector<std::string>& paths) {
  std::vector<std::string> expanded;
  for (const std::string& path : paths) {
    const bool isPattern =
        Path(path).filename().native().find_first_of(L"*?") != std::wstring::npos;
    const auto matches = isPattern ? matchesOf(path) : std::vector<std::string>();
    if (matches.empty()) expanded.push_back(path);
    expanded.insert(expanded.end(), matches.begin(), matches.end());
  }
  return expanded;
}

void removeFile(const Path& path) {
  if (DeleteFileW(systemPath(path).c_str())) return;
  const DWORD cause = GetLastError();
  if (pathExists(path)) failTo("remove", path, cause);
}

void touchFile(const Path& path) {
  FILETIME now;
  GetSystemTimeAsFileTime(&now);
  if (const OwnedHandle file = openExisting(path, FILE_WRITE_ATTRIBUTES))
    SetFileTime(file.get(), nullptr, nullptr, &now);
}

// A folder cannot be locked, so a mutex stands for it. It passes on if its holder dies.
FolderLock::FolderLock(const Path& folder) : descriptor_(0) {
  const std::optional<FileIdentity> identity = identityOf(folder);
  if (!identity) failTo("open", folder);
  const std::wstring name = widen(fmt::format("ilium-folder-{:x}", fmt::join(*identity, "-")));
  descriptor_ = numberOf(CreateMutexW(nullptr, FALSE, name.c_str()));
  if (descriptor_ == 0) failTo("lock", folder);
  WaitForSingleObject(handleOf(descriptor_), INFINITE);
}

FolderLock::~FolderLock() {
  ReleaseMutex(handleOf(descriptor_));
  CloseHandle(handleOf(descriptor_));
}

}  // namespace ilium
