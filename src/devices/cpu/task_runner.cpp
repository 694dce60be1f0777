#include "devices/cpu/task_runner.h"

#include <algorithm>
#include <cstring>

#include "devices/cpu/cache_lines.h"
#include "support/error.h"
#include "support/numbers.h"

namespace ilium::devices {

TaskRunner::TaskRunner(const CpuBinary& binary, codegen::SimdEntry entry, const Launch& launch,
                       const Tiling& tiling, const PackedImages& packed,
                       std::span<const std::byte> arguments)
    : binary_(binary),
      entry_(entry),
      launch_(launch),
      tiling_(tiling),
      packed_(packed),
      arguments_(arguments) {
  for (const auto& [slot, reads] : binary.images) {
    if (std::ranges::count(tiling.windowSlots, slot) == 0) continue;
    ignoringFailure([&] {
      windows_.emplace_back(launch, slot, reads,
                            ImageWindow::Tile{tiling.width, tiling.windowHeight});
    });
  }
  for (const ImageWindow& window : windows_) setPitch(window.slot(), window.pitch());
  for (const auto& copy : packed) {
    setPitch(copy->slot(), copy->pitch());
    redirect(copy->slot(), copy->addressFor(0, 0));
  }
}

void TaskRunner::overwrite(uint32_t offset, const void* value, size_t bytes) {
  if (ownArguments_.empty()) {
    ownArguments_.assign(arguments_.begin(), arguments_.end());
    arguments_ = ownArguments_;
  }
  std::memcpy(&ownArguments_[offset], value, bytes);
}

void TaskRunner::redirect(uint16_t slot, const std::byte* address) {
  overwrite(binary_.layout.addresses.at(slot), static_cast<const void*>(&address), sizeof address);
}

void TaskRunner::setPitch(uint16_t slot, uint32_t pitch) {
  const ir::Argument argument{ir::Argument::Kind::Pitch, slot};
  overwrite(binary_.layout.words.at(argument.encode()), &pitch, sizeof pitch);
}

void TaskRunner::run(uint64_t task, codegen::Work& work) {
  binary_.groupThreads == 0 ? runTile(task, work) : runGroups(task, work);
}

uint64_t TaskRunner::pixelsBeforeLine(uint64_t x, uint64_t y) const {
  const uint64_t elementBytes = binary_.workload.outputElementBytes;
  if (elementBytes == 0) return 0;
  const Binding& output = launch_.bindings[binary_.workload.outputSlot];
  const uint64_t address =
      reinterpret_cast<uintptr_t>(output.address) + (y * output.pitch + x) * elementBytes;
  return (roundUp(address, kLineBytes) - address) / elementBytes;
}

void TaskRunner::runTile(uint64_t task, codegen::Work& work) {
  const uint64_t down = tiling_.tasks / tiling_.across;
  const uint64_t left = (tiling_.goesDown ? task / down : task % tiling_.across) * tiling_.width;
  const uint64_t top = (tiling_.goesDown ? task % down : task / tiling_.across) * tiling_.height;
  const uint64_t right = std::min<uint64_t>(left + tiling_.width, launch_.size[0]);
  const uint64_t bottom = std::min<uint64_t>(top + tiling_.height, launch_.size[1]);
  const auto [originX, originY] = launch_.origin;
  const uint64_t step = packed_.empty() ? tiling_.width : binary_.traits.lanes;
  constexpr uint64_t kLongRow = 256;  // Repays one more vector.
  const bool alignsRows = work.streams != 0 && packed_.empty() && right - left >= kLongRow;
  for (uint64_t y = top; y < bottom; ++y) {
    for (ImageWindow& window : windows_) {
      if ((y - top) % tiling_.windowHeight == 0) window.moveTo(originX + left, originY + y);
      redirect(window.slot(), window.addressFor(originY + y));
      window.fetchAhead();
    }
    work.coordinates[1] = originY + y;
    uint64_t x = left;
    // Only aligned stores can pass the cache by, and user memory is seldom aligned.
    if (const uint64_t lead = alignsRows ? pixelsBeforeLine(originX + x, originY + y) : 0) {
      work.first = originX + x;
      x += lead;
      work.end = originX + x;
      entry_(arguments_.data(), &work);
    }
    for (; x < right; x += step) {
      work.first = originX + x;
      work.end = originX + std::min(x + step, right);
      for (const auto& copy : packed_) redirect(copy->slot(), copy->addressFor(x, y));
      entry_(arguments_.data(), &work);
    }
  }
}

void TaskRunner::runGroups(uint64_t task, codegen::Work& work) const {
  auto& [x, y, z] = work.coordinates;
  placeGroup(task * tiling_.width, launch_, work);
  for (uint64_t count = 0; count < tiling_.width && z < launch_.size[2] && !*work.stop; ++count) {
    runGroup(work);
    if (++x < launch_.size[0]) continue;
    x = 0;
    if (++y < launch_.size[1]) continue;
    y = 0;
    ++z;
  }
}

// No thread waits for another but at a barrier, so each wavefront runs on to the group's next one.
void TaskRunner::runGroup(codegen::Work& work) const {
  const uint32_t threads = binary_.groupThreads;
  const uint32_t together = binary_.traits.hasWavefrontBarriers ? ir::kWavefrontSize : threads;
  uint32_t position = 0;
  uint32_t outcome = 0;
  do {
    uint32_t votes = 0;
    for (uint32_t first = 0; first < threads; first += together) {
      work.first = first;
      work.end = std::min(first + together, threads);
      work.position = position;
      work.vote = outcome;
      do {
        entry_(arguments_.data(), &work);
      } while (codegen::pauseAt(work.position) == codegen::Pause::WavefrontBarrier);
      votes |= work.vote;
    }
    position = work.position;
    outcome = votes;
  } while (position != 0 && !*work.stop);
}

}  // namespace ilium::devices
