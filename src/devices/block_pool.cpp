#include "devices/block_pool.h"
#include "support/error.h"

#include <algorithm>
#include <bit>

namespace ilium::devices {
namespace {

constexpr uint64_t kSmallestBytes = 4096;
constexpr uint64_t kLargestCarvedBytes = uint64_t{256} << 10;
constexpr uint64_t kSlabBytes = uint64_t{2} << 20;

uint64_t sizeFor(uint64_t bytes) {
  if (bytes <= kSlabBytes) return std::bit_ceil(std::max(bytes, kSmallestBytes));
  return (bytes + kSlabBytes - 1) / kSlabBytes * kSlabBytes;
}

}  // namespace

BlockPool::BlockPool(Source source, uint64_t spareLimit, bool carve)
    : source_(std::move(source)), spareLimit_(spareLimit), carve_(carve) {}

bool BlockPool::isCarved(uint64_t size) const { return carve_ && size <= kLargestCarvedBytes; }

std::optional<uint64_t> BlockPool::take(uint64_t bytes) {
  const uint64_t size = sizeFor(bytes);
  std::unique_lock lock(mutex_);
  if (const auto found = spares_.find(size); found != spares_.end() && !found->second.empty()) {
    const uint64_t block = found->second.back();
    found->second.pop_back();
    if (!isCarved(size)) spareBytes_ -= size;
    return block;
  }
  lock.unlock();
  if (!isCarved(size)) return acquire(size);
  const auto slab = acquire(kSlabBytes);
  lock.lock();
  for (uint64_t offset = size; slab && offset < kSlabBytes; offset += size) {
    spares_[size].push_back(*slab + offset);
  }
  return slab;
}

std::optional<uint64_t> BlockPool::acquire(uint64_t size) {
  if (const auto block = source_.acquire(size)) return block;
  releaseSpares();
  return source_.acquire(size);
}

void BlockPool::giveBack(uint64_t block, uint64_t bytes) noexcept {
  const uint64_t size = sizeFor(bytes);
  if (!isCarved(size) && size > spareLimit_) return source_.release(block, size);
  ignoringFailure([&] {
    // The sizes that filled the pool are no longer the ones in use.
    if (!isCarved(size) && spareBytes() + size > spareLimit_) releaseSpares();
    const std::lock_guard lock(mutex_);
    spares_[size].push_back(block);
    if (!isCarved(size)) spareBytes_ += size;
  });
}

uint64_t BlockPool::spareBytes() const {
  const std::lock_guard lock(mutex_);
  return spareBytes_;
}

void BlockPool::releaseSpares() {
  std::map<uint64_t, std::vector<uint64_t>> released;
  {
    const std::lock_guard lock(mutex_);
    const auto first = spares_.upper_bound(carve_ ? kLargestCarvedBytes : 0);
    released.insert(first, spares_.end());
    spares_.erase(first, spares_.end());
    spareBytes_ = 0;
  }
  for (const auto& [size, blocks] : released) {
    for (const uint64_t block : blocks) source_.release(block, size);
  }
}

}  // namespace ilium::devices
