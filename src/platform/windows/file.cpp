#include "platform/file.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "platform/folder.h"
#include "platform/windows/privacy.h"
#include "support/error.h"

namespace ilium {
namespace {

constexpr size_t kMostBytesAtOnce = size_t{16} << 20;

// What ReplacementFile keeps where Linux has permissions.
constexpr unsigned kOnDisk = 0, kDevice = 1, kForThisUser = 0600;

OwnedHandle openForReading(const Path& path) {
  if (path != "/dev/stdin") return openExisting(path, GENERIC_READ);
  HANDLE copy = nullptr;
  DuplicateHandle(GetCurrentProcess(), GetStdHandle(STD_INPUT_HANDLE), GetCurrentProcess(), &copy,
                  0, FALSE, DUPLICATE_SAME_ACCESS);
  return OwnedHandle(copy);
}

/// Such as NUL, CON or a named pipe. To open a pipe just to ask would use it up.
bool isDevice(const Path& path) { return systemPath(path).starts_with(LR"(\\.\)"); }

void refuseFolder(const char* verb, const Path& path) {
  if (isFolder(path)) fail(ErrorKind::System, "cannot {} {}: Is a directory", verb, path.string());
}

/// A file cannot be replaced while a viewer, say, has it open. Gives null if there is none.
OwnedHandle openForReplacing(const Path& path) {
  OwnedHandle existing = openExisting(path, FILE_WRITE_DATA | DELETE);
  if (existing || GetLastError() == ERROR_FILE_NOT_FOUND) return existing;
  if (GetLastError() != ERROR_SHARING_VIOLATION) failTo("write", path);
  fail(ErrorKind::System, "cannot write {}: it is open in another program", path.string());
}

}  // namespace

InputFile::InputFile(Path path) : path_(std::move(path)), descriptor_(-1) {
  if (!isDevice(path_)) refuseFolder("read", path_);
  OwnedHandle file = openForReading(path_);
  if (!file) failTo("read", path_);
  LARGE_INTEGER size, position;
  if (GetFileType(file.get()) == FILE_TYPE_DISK && GetFileSizeEx(file.get(), &size) &&
      SetFilePointerEx(file.get(), {}, &position, FILE_CURRENT) &&
      size.QuadPart > position.QuadPart) {
    remaining_ = size.QuadPart - position.QuadPart;
  }
  descriptor_ = numberOf(file.release());
}

InputFile::~InputFile() { CloseHandle(handleOf(descriptor_)); }

bool InputFile::isPrivate() const { return excludesOtherWriters(handleOf(descriptor_)); }

size_t InputFile::read(std::span<std::byte> into) {
  size_t done = 0;
  while (done < into.size()) {
    DWORD count = 0;
    if (!ReadFile(handleOf(descriptor_), into.data() + done,
                  std::min(into.size() - done, kMostBytesAtOnce), &count, nullptr) &&
        GetLastError() != ERROR_BROKEN_PIPE && GetLastError() != ERROR_HANDLE_EOF) {
      failTo("read", path_);
    }
    if (count == 0) break;
    done += count;
  }
  if (remaining_) *remaining_ -= std::min<uint64_t>(done, *remaining_);
  return done;
}

ReplacementFile::ReplacementFile(Path path) : path_(std::move(path)), target_(path_) {
  if (isDevice(path_)) {
    existingMode_ = kDevice;
    return;
  }
  refuseFolder("write", path_);
  if (const OwnedHandle existing = openForReplacing(path_)) {
    existingMode_ = kOnDisk;
    target_ = finalPathOf(existing.get(), path_);
  } else {
    target_ = absolutePath(path_.has_parent_path() ? path_.parent_path() : ".") / path_.filename();
  }
  if (!openExisting(target_.parent_path(), FILE_ADD_FILE)) failTo("write", path_);
}

ReplacementFile::~ReplacementFile() {
  if (descriptor_ != -1) CloseHandle(handleOf(descriptor_));
  if (!temporary_.empty()) DeleteFileW(temporary_.c_str());
}

void ReplacementFile::open() {
  if (existingMode_ == kDevice) {
    OwnedHandle device = openExisting(target_, GENERIC_WRITE);
    if (!device) failTo("write", path_);
    descriptor_ = numberOf(device.release());
    return;
  }
  static std::atomic<unsigned> serial;
  SECURITY_ATTRIBUTES* const access = newMode_ == kForThisUser ? privateAccess() : nullptr;
  while (descriptor_ == -1) {
    Path name = systemPath(target_.parent_path() /
                           fmt::format(".ilium-{}-{}.tmp", GetCurrentProcessId(), serial++));
    descriptor_ = numberOf(CreateFileW(name.c_str(), GENERIC_WRITE, 0, access, CREATE_NEW,
                                       FILE_ATTRIBUTE_NORMAL, nullptr));
    if (descriptor_ != -1) {
      temporary_ = std::move(name);
    } else if (GetLastError() != ERROR_FILE_EXISTS) {
      failTo("write", path_);
    }
  }
}

void ReplacementFile::write(std::span<const std::byte> bytes) {
  if (descriptor_ == -1) open();
  for (DWORD count = 0; !bytes.empty(); bytes = bytes.subspan(count)) {
    if (!WriteFile(handleOf(descriptor_), bytes.data(), std::min(bytes.size(), kMostBytesAtOnce),
                   &count, nullptr)) {
      failTo("write", path_);
    }
  }
}

void ReplacementFile::close() {
  if (closed_) return;
  if (descriptor_ == -1) open();
  // Without this, a power cut could lose the old contents as well as the new.
  if (existingMode_ == kOnDisk && !FlushFileBuffers(handleOf(descriptor_))) failTo("write", path_);
  if (!CloseHandle(handleOf(std::exchange(descriptor_, -1)))) failTo("write", path_);
  if (existingMode_ == kOnDisk) openForReplacing(path_);  // It may have been opened meanwhile.
  closed_ = true;
}

// ReplaceFile keeps the old file's access list, but not every file system has it.
void ReplacementFile::commit() {
  close();
  if (temporary_.empty()) return;
  const std::wstring target = systemPath(target_);
  const bool isReplaced =
      existingMode_ && ReplaceFileW(target.c_str(), temporary_.c_str(), nullptr,
                                    REPLACEFILE_IGNORE_MERGE_ERRORS, nullptr, nullptr);
  if (!isReplaced && !MoveFileExW(temporary_.c_str(), target.c_str(), MOVEFILE_REPLACE_EXISTING))
    failTo("write", path_);
  temporary_.clear();
}

bool ReplacementFile::hasTargetOf(const ReplacementFile& other) const {
  return CompareStringOrdinal(target_.c_str(), -1, other.target_.c_str(), -1, TRUE) == CSTR_EQUAL;
}

void writePrivateFile(const Path& path, std::string_view contents) {
  ReplacementFile file;
  file.path_ = file.target_ = path;
  file.newMode_ = kForThisUser;
  file.write(std::as_bytes(std::span(contents)));
  file.commit();
}

bool pathExists(const Path& path) {
  return GetFileAttributesW(systemPath(path).c_str()) != INVALID_FILE_ATTRIBUTES;
}

bool isSameFile(const Path& path, const Path& other) {
  if (isDevice(path) || isDevice(other) || isFolder(path)) return false;
  const std::optional<FileIdentity> identity = identityOf(path);
  return identity && identity == identityOf(other);
}

}  // namespace ilium
