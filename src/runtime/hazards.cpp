#include "runtime/hazards.h"

#include <algorithm>

namespace ilium::runtime {
namespace {

template <typename A, typename B>
bool isSameObject(const A& a, const B& b) {
  return !a.owner_before(b) && !b.owner_before(a);
}

void keepLatest(std::vector<Marker>& markers, const Marker& marker) {
  if (marker.stream.expired()) return;
  for (Marker& known : markers) {
    if (!isSameObject(known.stream, marker.stream)) continue;
    known.ticket = std::max(known.ticket, marker.ticket);
    return;
  }
  std::erase_if(markers, [](const Marker& known) { return known.stream.expired(); });
  markers.push_back(marker);
}

}  // namespace

bool Marker::wait(devices::Timeout timeout) const {
  const auto live = stream.lock();
  return !live || live->wait(ticket, timeout);
}

void Hazards::collect(bool write, std::vector<Marker>& markers) const {
  const std::lock_guard lock(mutex_);
  keepLatest(markers, write_);
  if (!write) return;
  for (const Marker& read : reads_) keepLatest(markers, read);
}

void Hazards::record(bool write, const Marker& marker) {
  const std::lock_guard lock(mutex_);
  if (write) {
    write_ = marker;
    reads_.clear();
  } else {
    keepLatest(reads_, marker);
  }
}

// Meanwhile a read can only move toward the front, or give way to a write that follows it.
void Hazards::finish() const {
  std::unique_lock lock(mutex_);
  for (size_t left = reads_.size(); left > 0; left = std::min(left - 1, reads_.size())) {
    const Marker read = reads_[left - 1];
    lock.unlock();
    read.wait();
    lock.lock();
  }
  const Marker write = write_;
  lock.unlock();
  write.wait();
}

void Block::collect(bool write, std::vector<Marker>& markers) const {
  for (const auto& shared : hazards) shared->collect(write, markers);
}

void orderAfterConflicts(const std::shared_ptr<devices::Stream>& stream,
                         std::span<const Use> uses) {
  std::vector<Marker> markers;
  for (const Use& use : uses) use.block->collect(use.write, markers);
  for (const Marker& marker : markers) {
    if (isSameObject(marker.stream, stream)) continue;
    const auto other = marker.stream.lock();
    if (other && !other->wait(marker.ticket, {})) stream->follow(other, marker.ticket);
  }
}

void recordUses(std::span<const Use> uses, const Marker& marker) {
  for (const Use& use : uses) {
    for (const auto& shared : use.block->hazards) shared->record(use.write, marker);
  }
}

void linkOverlapping(Block& block, const void* address) {
  struct Range {
    uintptr_t begin, end;
    std::weak_ptr<devices::Memory> memory;
    std::weak_ptr<Hazards> hazards;
  };
  // Never destroyed, since a client's threads may outlive the static destructors.
  static auto* const ranges = new std::vector<Range>;
  static std::mutex mutex;

  const auto begin = reinterpret_cast<uintptr_t>(address);
  const uintptr_t end = begin + block.memory->bytes();
  const std::lock_guard lock(mutex);
  std::erase_if(*ranges, [](const Range& range) {
    return range.memory.expired() || range.hazards.expired();
  });
  for (const Range& range : *ranges) {
    if (range.begin >= end || range.end <= begin) continue;
    if (auto shared = range.hazards.lock()) block.hazards.push_back(std::move(shared));
  }
  ranges->push_back({begin, end, block.memory, block.hazards.front()});
}

}  // namespace ilium::runtime
