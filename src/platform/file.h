// Files. Each failure throws an Error that names the path and the cause.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace ilium {

/// It is made from UTF-8, and `string()` gives that. Windows has no implicit conversion to text.
using Path = std::filesystem::path;

/// A file or a pipe, read from start to end.
class InputFile {
 public:
  explicit InputFile(Path path);
  ~InputFile();
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  /// For messages.
  std::string path() const { return path_.string(); }

  /// The bytes that are still to be read, if that is known beforehand.
  std::optional<uint64_t> remaining() const { return remaining_; }

  /// Whether it belongs to this user or to root, and nobody else may write to it.
  bool isPrivate() const;

  /// Returns how much was read, which is less than was asked for only at the end of the file.
  size_t read(std::span<std::byte> into);

  /// Throws if more than `maxBytes` remain.
  std::string readRest(uint64_t maxBytes);

 private:
  Path path_;
  int descriptor_;
  std::optional<uint64_t> remaining_;
};

/// New contents for a path, which take the place of the old in one step, or not at all. A link is
/// followed, and an existing file's permissions are kept. A device or a pipe is written directly.
class ReplacementFile {
 public:
  /// Throws if the path could not be replaced. Creates nothing yet.
  explicit ReplacementFile(Path path);
  /// Discards what was not committed.
  ~ReplacementFile();
  ReplacementFile(const ReplacementFile&) = delete;
  ReplacementFile& operator=(const ReplacementFile&) = delete;

  /// Absolute, and free of links.
  const Path& target() const { return target_; }

  /// On Windows, names that differ only in case are one.
  bool hasTargetOf(const ReplacementFile& other) const;

  void write(std::span<const std::byte> bytes);

  /// Ends the writing, so that several files can all be complete before any is committed.
  void close();

  void commit();

  /// Whether a file's name is that of new contents which are not yet in place.
  static bool isTemporaryName(std::string_view name);

 private:
  friend void writePrivateFile(const Path& path, std::string_view contents);

  ReplacementFile() = default;
  void open();

  Path path_, target_, temporary_;
  std::optional<unsigned> existingMode_;
  unsigned newMode_ = 0666;
  int descriptor_ = -1;
  [[maybe_unused]] bool unnamed_ = false;
  bool closed_ = false;
};

/// Replaces whatever has that name, a link included, in one step, with a file for this user alone.
/// It does not wait for the disk, and raises no signal at the process's limit on file sizes.
void writePrivateFile(const Path& path, std::string_view contents);

bool pathExists(const Path& path);

/// Whether both paths lead to one regular file.
bool isSameFile(const Path& path, const Path& other);

}  // namespace ilium
