// Folders. Unless a function says otherwise, a failure throws an Error with the path and the cause.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ilium {

/// Makes whatever is missing along the path, for this user alone.
void makeFolders(const std::string& path);

bool isFolder(const std::string& path);

/// Whether it belongs to this user or to root, and nobody else may write to it.
bool isPrivateFolder(const std::string& path);

/// Throws unless this process may create files in the folder.
void requireWritable(const std::string& folder);

/// The path must exist.
std::string absolutePath(const std::string& path);

struct FileEntry {
  std::string name, path;
  uint64_t bytes = 0;
  int64_t modified = 0;  ///< In nanoseconds since 1970.
};

/// The regular files, in no order.
std::vector<FileEntry> listFiles(const std::string& folder);

/// A file that is already gone is no failure.
void removeFile(const std::string& path);

/// Sets the time of modification to now, if it can.
void touchFile(const std::string& path);

/// Keeps out other threads and processes that lock the same folder, if its file system has locks.
class FolderLock {
 public:
  explicit FolderLock(const std::string& folder);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  int descriptor_;
};

}  // namespace ilium
