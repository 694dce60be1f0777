#include "platform/file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "platform/linux/posix_files.h"

namespace ilium {
namespace {

Path folderOf(const Path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

/// As `canonical`, but the file itself need not exist.
Path resolveForWriting(const Path& path) {
  std::error_code error;
  Path last = path;
  while (std::filesystem::is_symlink(last, error))
    last = folderOf(last) / std::filesystem::read_symlink(last, error);
  const Path folder = std::filesystem::canonical(folderOf(last), error);
  if (error) failTo("write", path, error.value());
  return folder / last.filename();
}

/// Tries names beside `target` until `create` succeeds with one, and returns that.
template <typename Create>
Path claimName(const Path& target, const Path& shownPath, Create create) {
  static std::atomic<unsigned> serial;
  while (true) {
    Path name = folderOf(target) / fmt::format(".ilium-{}-{}.tmp", getpid(), serial++);
    if (create(name.c_str()) >= 0) return name;
    if (errno != EEXIST) failTo("write", shownPath);
  }
}

}  // namespace

InputFile::InputFile(Path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) failTo("read", path_);
  struct stat status = {};
  // Files under /proc claim to be empty.
  if (fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0) {
    remaining_ = status.st_size;
  }
}

InputFile::~InputFile() { close(descriptor_); }

bool InputFile::isPrivate() const {
  struct stat status = {};
  return fstat(descriptor_, &status) == 0 && excludesOtherWriters(status);
}

size_t InputFile::read(std::span<std::byte> into) {
  size_t done = 0;
  while (done < into.size()) {
    const ssize_t count = ::read(descriptor_, into.data() + done, into.size() - done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) failTo("read", path_);
    done += std::max<ssize_t>(count, 0);
  }
  if (remaining_) *remaining_ -= std::min<uint64_t>(done, *remaining_);
  return done;
}

ReplacementFile::ReplacementFile(Path path) : path_(std::move(path)), target_(path_) {
  struct stat status = {};
  if (stat(path_.c_str(), &status) == 0) {
    if (S_ISDIR(status.st_mode)) failTo("write", path_, EISDIR);
    if (access(path_.c_str(), W_OK) != 0) failTo("write", path_);
    existingMode_ = status.st_mode;
    if (!S_ISREG(status.st_mode)) return;
  } else if (errno != ENOENT) {
    failTo("write", path_);
  }
  target_ = resolveForWriting(path_);
  if (access(folderOf(target_).c_str(), W_OK) != 0) failTo("write", path_);
}

ReplacementFile::~ReplacementFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void ReplacementFile::open() {
  if (existingMode_ && !S_ISREG(*existingMode_)) {
    descriptor_ = ::open(target_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) failTo("write", path_);
    return;
  }
  // A file with no name leaves nothing behind if the process is killed. Not every system has them.
  const unsigned mode = existingMode_ ? 0600 : newMode_;
  if (pathExists("/proc/self/fd")) {
    descriptor_ = ::open(folderOf(target_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  }
  unnamed_ = descriptor_ >= 0;
  if (!unnamed_) {
    temporary_ = claimName(target_, path_, [&](const char* name) {
      return descriptor_ = ::open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    });
  }
  if (existingMode_) fchmod(descriptor_, *existingMode_ & 0777);
}

void ReplacementFile::write(std::span<const std::byte> bytes) {
  if (descriptor_ < 0) open();
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) failTo("write", path_);
    bytes = bytes.subspan(std::max<ssize_t>(count, 0));
  }
}

void ReplacementFile::close() {
  if (closed_) return;
  if (descriptor_ < 0) open();
  // Without this, a power cut could lose the old contents as well as the new.
  const bool replaces = existingMode_ && S_ISREG(*existingMode_);
  if (replaces && fdatasync(descriptor_) != 0) failTo("write", path_);
  if (!unnamed_ && ::close(std::exchange(descriptor_, -1)) != 0) failTo("write", path_);
  closed_ = true;
}

void ReplacementFile::commit() {
  close();
  if (std::exchange(unnamed_, false)) {
    const std::string self = fmt::format("/proc/self/fd/{}", descriptor_);
    temporary_ = claimName(target_, path_, [&](const char* name) {
      return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW);
    });
  }
  if (!temporary_.empty() && rename(temporary_.c_str(), target_.c_str()) != 0) {
    failTo("write", path_);
  }
  temporary_.clear();
}

bool ReplacementFile::hasTargetOf(const ReplacementFile& other) const {
  return target_ == other.target_;
}

void writePrivateFile(const Path& path, std::string_view contents) {
  rlimit limit = {};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && contents.size() > limit.rlim_cur) {
    failTo("write", path, EFBIG);
  }
  ReplacementFile file;
  file.path_ = file.target_ = path;
  file.newMode_ = 0600;
  file.write(std::as_bytes(std::span(contents)));
  file.commit();
}

bool pathExists(const Path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

bool isSameFile(const Path& path, const Path& other) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) &&
         std::filesystem::equivalent(path, other, ignored);
}

}  // namespace ilium
