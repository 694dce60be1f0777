// Folders. Unless a function says otherwise, a failure throws an Error with the path and the cause.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "platform/file.h"

namespace ilium {

/// Makes whatever is missing along the path, for this user alone.
void makeFolders(const Path& path);

bool isFolder(const Path& path);

/// Whether it belongs to this user or to root, and nobody else may write to it.
bool isPrivateFolder(const Path& path);

/// Throws unless this process may create files in the folder.
void requireWritable(const Path& folder);

/// The path must exist.
Path absolutePath(const Path& path);

struct FileEntry {
  std::string name;
  Path path;
  uint64_t bytes = 0;
  int64_t modified = 0;  ///< In nanoseconds since 1970.
};

/// The regular files, in no order.
std::vector<FileEntry> listFiles(const Path& folder);

/// Does with `*` and `?` in the last name of each path what a shell has done already, except on
/// Windows. A path that matches nothing stays.
std::vector<std::string> expandWildcards(const std::vector<std::string>& paths);

/// A file that is already gone is no failure.
void removeFile(const Path& path);

/// Sets the time of modification to now, if it can.
void touchFile(const Path& path);

/// Keeps out other threads and processes that lock the same folder, if its file system has locks.
class FolderLock {
 public:
  explicit FolderLock(const Path& folder);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  int descriptor_;
};

}  // namespace ilium
