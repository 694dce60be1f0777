#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <new>
#include <span>

namespace ilium::kernel_test {

/// Bytes that end, to within 16, where a stretch of forbidden pages starts, and that follow
/// another.
class GuardedMemory {
 public:
  explicit GuardedMemory(size_t bytes) : open_(roundUp(bytes, kPageBytes)) {
    void* all = mmap(nullptr, mappedBytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (all == MAP_FAILED) throw std::bad_alloc();
    first_ = static_cast<std::byte*>(all) + kGuardBytes;
    mprotect(first_, open_, PROT_READ | PROT_WRITE);
    bytes_ = {first_ + open_ - roundUp(bytes, 16), bytes};
    std::fill_n(first_, open_, kFiller);
    std::ranges::fill(bytes_, std::byte{});
  }
  ~GuardedMemory() { munmap(first_ - kGuardBytes, mappedBytes()); }
  GuardedMemory(const GuardedMemory&) = delete;

  std::byte* data() const { return bytes_.data(); }

  /// Whether nothing wrote between the bytes and the forbidden pages.
  bool isIntact() const {
    const auto isFiller = [](std::byte value) { return value == kFiller; };
    return std::all_of(first_, data(), isFiller) &&
           std::all_of(data() + bytes_.size(), first_ + open_, isFiller);
  }

 private:
  static constexpr size_t kPageBytes = 65536;  ///< A multiple of any system's.
  static constexpr size_t kGuardBytes = size_t{64} << 20;
  static constexpr std::byte kFiller{0xA5};

  static size_t roundUp(size_t value, size_t step) { return (value + step - 1) / step * step; }
  size_t mappedBytes() const { return open_ + 2 * kGuardBytes; }

  size_t open_;
  std::byte* first_ = nullptr;
  std::span<std::byte> bytes_;
};

}  // namespace ilium::kernel_test
