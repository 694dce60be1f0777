#include "platform/folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include "platform/linux/posix_files.h"

namespace ilium {

void makeFolders(const Path& path) {
  if (isFolder(path)) return;
  if (path.has_relative_path() && path.has_parent_path()) makeFolders(path.parent_path());
  if (mkdir(path.c_str(), S_IRWXU) == 0) return;
  const int cause = errno;
  if (!isFolder(path)) failTo("make the folder", path, cause);
}

bool isFolder(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

bool isPrivateFolder(const Path& path) {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         excludesOtherWriters(status);
}

void requireWritable(const Path& folder) {
  if (access(folder.c_str(), W_OK | X_OK) != 0) failTo("write to", folder);
}

Path absolutePath(const Path& path) {
  std::error_code error;
  Path absolute = std::filesystem::canonical(path, error);
  if (error) failTo("find", path, error.value());
  return absolute;
}

std::vector<FileEntry> listFiles(const Path& folder) {
  std::error_code error;
  std::vector<FileEntry> files;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    struct stat status = {};  // One call tells the kind, the size and the time.
    if (stat(entry->path().c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    files.push_back({entry->path().filename(), entry->path(), static_cast<uint64_t>(status.st_size),
                     status.st_mtim.tv_sec * int64_t{1'000'000'000} + status.st_mtim.tv_nsec});
  }
  if (error) failTo("read", folder, error.value());
  return files;
}

std::vector<std::string> expandWildcards(const std::vector<std::string>& paths) { return paths; }

void removeFile(const Path& path) {
  if (unlink(path.c_str()) != 0 && errno != ENOENT) failTo("remove", path);
}

void touchFile(const Path& path) {
  utimensat(AT_FDCWD, path.c_str(), nullptr, AT_SYMLINK_NOFOLLOW);
}

FolderLock::FolderLock(const Path& folder)
    : descriptor_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (descriptor_ < 0) failTo("open", folder);
  while (flock(descriptor_, LOCK_EX) != 0 && errno == EINTR) {
  }
}

// Closing alone would leave the lock with any child that was forked meanwhile.
FolderLock::~FolderLock() {
  flock(descriptor_, LOCK_UN);
  close(descriptor_);
}

}  // namespace ilium
