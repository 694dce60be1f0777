#include "remote/server/heap.h"

#include <bit>

#include "platform/pages.h"
#include "support/numbers.h"
#include "support/system.h"

namespace ilium::remote::server {

class Heap::Block final : private MemoryClaim, public devices::Memory {
 public:
  Block(Heap& heap, uint64_t bytes)
      : MemoryClaim(roundUp(bytes, SharedMemory::kPageBytes)),
        Memory(heap.take(extentOf(bytes)), bytes),
        heap_(heap) {}
  ~Block() override {
    ignoringFailure([&] { heap_.giveBack(host(), extentOf(bytes()), mayBeTouched); });
  }

  /// Windows discards pages by writing zeros, so it must know of those that need none.
  mutable bool mayBeTouched = !kIsWindows;

 private:
  /// A gap follows a large block. Arrays that lie exactly a large power of two apart evict each
  /// other from the first cache of AMD's cores, which is tagged by a hash of the virtual address.
  static uint64_t extentOf(uint64_t bytes) {
    const uint64_t gap = bytes < kHugePageBytes ? 0 : kHugePageBytes;
    return roundUp(bytes, SharedMemory::kPageBytes) + gap;
  }

  Heap& heap_;
};

std::shared_ptr<devices::Memory> Heap::allocate(uint64_t bytes) {
  return std::make_shared<Block>(*this, bytes);
}

void Heap::beginUse(const devices::Memory& memory) {
  if constexpr (kIsWindows) static_cast<const Block&>(memory).mayBeTouched = true;
  std::unique_lock lock(mutex_);
  const SharedMemory& segment = segmentOf(memory.host());
  lock.unlock();
  segment.useHugePages(memory.host() - segment.data(), memory.bytes());
}

Place Heap::placeOf(const std::byte* address) {
  const std::lock_guard lock(mutex_);
  const SharedMemory& segment = segmentOf(address);
  return {segment.number(), static_cast<uint64_t>(address - segment.data())};
}

// Best fit. A large block starts at a huge page.
std::byte* Heap::take(uint64_t bytes) {
  const uint64_t alignment = bytes < kHugePageBytes ? SharedMemory::kPageBytes : kHugePageBytes;
  const uint64_t needed = bytes + alignment - SharedMemory::kPageBytes;
  const std::lock_guard lock(mutex_);
  if (freeBySize_.empty() || freeBySize_.rbegin()->first < needed) addSegment(needed);
  const auto [size, start] = *freeBySize_.lower_bound({needed, nullptr});
  const uint64_t lead = -reinterpret_cast<uintptr_t>(start) % alignment;
  removeFree(start);
  addFree(start, lead);
  addFree(start + lead + bytes, size - lead - bytes);
  return start + lead;
}

void Heap::giveBack(std::byte* start, uint64_t bytes, bool mayBeTouched) {
  std::unique_lock lock(mutex_);
  const SharedMemory& segment = segmentOf(start);
  lock.unlock();
  if (mayBeTouched) segment.discard(start - segment.data(), bytes);
  lock.lock();

  std::byte* end = start + bytes;
  if (const auto next = freeByAddress_.find(end);
      next != freeByAddress_.end() && end != segment.data() + segment.bytes()) {
    end += next->second;
    removeFree(next->first);
  }
  if (const auto above = freeByAddress_.lower_bound(start);
      above != freeByAddress_.begin() && start != segment.data()) {
    if (const auto [before, size] = *std::prev(above); before + size == start) {
      start = before;
      removeFree(before);
    }
  }
  addFree(start, end - start);
}

// A limit on the size of files, or on the address space, may refuse a large one.
void Heap::addSegment(uint64_t leastBytes) {
  constexpr uint64_t kUsualBytes = uint64_t{1} << 30;
  leastBytes = roundUp(leastBytes, kWindowBytes);
  for (uint64_t bytes = std::bit_ceil(std::max(leastBytes, kUsualBytes));;
       bytes = std::max(std::bit_ceil(bytes) / 2, leastBytes)) {
    try {
      segments_.emplace_back(bytes);
      break;
    } catch (const Error&) {
      if (bytes == leastBytes) throw;
    }
  }
  addFree(segments_.back().data(), segments_.back().bytes());
}

void Heap::addFree(std::byte* start, uint64_t bytes) {
  if (bytes == 0) return;
  freeByAddress_.emplace(start, bytes);
  freeBySize_.emplace(bytes, start);
}

void Heap::removeFree(std::byte* start) {
  freeBySize_.erase({freeByAddress_.extract(start).mapped(), start});
}

const SharedMemory& Heap::segmentOf(const std::byte* address) const {
  for (const SharedMemory& segment : segments_) {
    if (address >= segment.data() && address < segment.data() + segment.bytes()) return segment;
  }
  fail(ErrorKind::Internal, "a resource lies outside shared memory");
}

}  // namespace ilium::remote::server
