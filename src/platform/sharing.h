// What a server shares with its client. Each thing has a number by which another process of this
// user can open it, and no name in any folder.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace ilium {

/// Zeroed memory that takes room only where it is touched. Windows keeps that room until the end.
class SharedMemory {
 public:
  static constexpr uint64_t kPageBytes = 4096;

  /// On Linux it starts on a huge page. Throws OutOfMemory.
  explicit SharedMemory(uint64_t bytes);
  ~SharedMemory();
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;

  std::byte* data() const { return data_; }
  uint64_t bytes() const { return bytes_; }
  uint64_t number() const { return descriptor_; }

  /// Zeroes a range, and gives its room back.
  void discard(uint64_t offset, uint64_t bytes) const;

  /// Puts as much of a range as it can on huge pages, which takes its room at once. It does
  /// nothing if the machine has little to spare, since the range may never be touched.
  void useHugePages(uint64_t offset, uint64_t bytes) const;

 private:
  uint64_t bytes_;
  int descriptor_;
  std::byte* data_ = nullptr;
};

/// A pipe by which one process wakes a thread of another.
class Bell {
 public:
  Bell();
  ~Bell();
  Bell(const Bell&) = delete;
  Bell& operator=(const Bell&) = delete;

  uint64_t number() const;

  /// Never waits.
  void ring() const;

  /// Returns at a ring, or gives false once no process is left that could ring.
  bool sleep() const;
  bool ringsWithin(std::chrono::milliseconds time) const;

  /// From now on only other processes can ring it.
  void stopRinging();

 private:
  int ends_[2] = {-1, -1};
};

}  // namespace ilium
