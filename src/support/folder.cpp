#include "support/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>

#include <climits>
#include <cstdlib>
#include <memory>

#include "support/posix_files.h"

namespace ilium {

void makeFolders(const std::string& path) {
  if (isFolder(path)) return;
  const size_t slash = path.rfind('/');
  if (slash != std::string::npos && slash > 0) makeFolders(path.substr(0, slash));
  if (mkdir(path.c_str(), S_IRWXU) == 0) return;
  const int cause = errno;
  if (!isFolder(path)) failTo("make the folder", path, cause);
}

bool isFolder(const std::string& path) {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

bool isPrivateFolder(const std::string& path) {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         excludesOtherWriters(status);
}

void requireWritable(const std::string& folder) {
  if (access(folder.c_str(), W_OK | X_OK) != 0) failTo("write to", folder);
}

std::string absolutePath(const std::string& path) {
  char buffer[PATH_MAX];
  if (realpath(path.c_str(), buffer) == nullptr) failTo("find", path);
  return buffer;
}

std::vector<FileEntry> listFiles(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  if (!listing) failTo("read", folder);
  const std::string prefix = folder.ends_with('/') ? folder : folder + '/';
  std::vector<FileEntry> files;
  while (const dirent* entry = readdir(listing.get())) {
    struct stat status = {};
    if (fstatat(dirfd(listing.get()), entry->d_name, &status, 0) != 0) continue;
    if (!S_ISREG(status.st_mode)) continue;
    files.push_back({entry->d_name, prefix + entry->d_name, static_cast<uint64_t>(status.st_size),
                     status.st_mtim.tv_sec * int64_t{1'000'000'000} + status.st_mtim.tv_nsec});
  }
  return files;
}

void removeFile(const std::string& path) {
  if (unlink(path.c_str()) != 0 && errno != ENOENT) failTo("remove", path);
}

void touchFile(const std::string& path) {
  utimensat(AT_FDCWD, path.c_str(), nullptr, AT_SYMLINK_NOFOLLOW);
}

FolderLock::FolderLock(const std::string& folder)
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
