#include "devices/cpu/task_runner.h"

#include <algorithm>
#include <cstring>

#include "devices/cpu/cache_lines.h"
#include "support/error.h"
#include "support/numbers.h"

namespace ilium::devices {
namespace {

bool isWavefrontBarrier(uint32_t barrier) { return barrier % 2 == 1; }

}  // namespace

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
  const uint64_t first = task * tiling_.width;
  x = first % launch_.size[0];
  y = first / launch_.size[0] % launch_.size[1];
  z = first / launch_.size[0] / launch_.size[1];
  for (uint64_t count = 0; count < tiling_.width && z < launch_.size[2] && !*work.stop; ++count) {
    runGroup(work);
    if (++x < launch_.size[0]) continue;
    x = 0;
    if (++y < launch_.size[1]) continue;
    y = 0;
    ++z;
  }
}

void TaskRunner::runGroup(codegen::Work& work) const {
  const uint32_t threads = binary_.groupThreads;
  if (!binary_.traits.hasWavefrontBarriers) {
    work.first = 0;
    work.end = threads;
    do {
      entry_(arguments_.data(), &work);
    } while (work.barrier != 0);
    return;
  }

  // Wavefronts take turns, so that one may wait for another, until all reach the group's barrier.
  struct Wavefront {
    uint32_t barrier, vote;
  };
  std::array<Wavefront, 1024 / ir::kWavefrontSize> all = {};
  const std::span wavefronts = std::span(all).first(divideUp(threads, ir::kWavefrontSize));
  const auto isUnderWay = [](const Wavefront& wavefront) {
    return isWavefrontBarrier(wavefront.barrier);
  };
  do {
    bool isFirstTurn = true;
    do {
      for (Wavefront& wavefront : wavefronts) {
        if (!isFirstTurn && !isUnderWay(wavefront)) continue;
        work.first = (&wavefront - all.data()) * ir::kWavefrontSize;
        work.end = std::min(work.first + ir::kWavefrontSize, threads);
        work.barrier = wavefront.barrier;
        work.vote = wavefront.vote;
        entry_(arguments_.data(), &work);
        wavefront = {work.barrier, work.vote};
      }
      isFirstTurn = false;
    } while (std::ranges::any_of(wavefronts, isUnderWay) && !*work.stop);
    const bool vote = std::ranges::any_of(wavefronts, &Wavefront::vote);
    for (Wavefront& wavefront : wavefronts) wavefront.vote = vote ? 1 : 0;
  } while (all[0].barrier != 0 && !*work.stop);
}

}  // namespace ilium::devices
