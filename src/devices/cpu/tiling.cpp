#include "devices/cpu/tiling.h"

#include <algorithm>
#include <cmath>

#include "devices/cpu/image_window.h"
#include "support/log.h"
#include "support/numbers.h"
#include "support/processors.h"

namespace ilium::devices {
namespace {

/// Every row in a column of tiles sweeps the same part of one factor of a product, which should
/// stay in the core's own cache.
uint64_t widthForSweeps(const CpuBinary& binary, const Launch& launch) {
  static const uint64_t cacheBytes = coreCacheBytes();
  uint64_t bytes = 0;
  for (const auto& [slot, reads] : binary.images)
    bytes += reads.isSwept != 0 ? launch.bindings[slot].bytes : 0;
  if (bytes == 0) return 0;
  // A quarter of the cache, for half of the inputs: the core may have a second thread.
  return std::max<uint64_t>(cacheBytes / 2 * launch.size[0] / bytes / binary.traits.lanes, 1) *
         binary.traits.lanes;
}

}  // namespace

uint64_t threadsIn(const CpuBinary& binary, const Launch& launch) {
  const uint64_t rows = uint64_t{launch.size[1]} * launch.size[2];
  return std::min(launch.size[0] * rows, uint64_t{1} << 48) * std::max(binary.groupThreads, 1U);
}

void placeGroup(uint64_t group, const Launch& launch, codegen::Work& work) {
  work.coordinates[0] = group % launch.size[0];
  work.coordinates[1] = group / launch.size[0] % launch.size[1];
  work.coordinates[2] = group / launch.size[0] / launch.size[1];
}

uint64_t threadsPerTask(const CpuBinary& binary) {
  constexpr uint64_t kOperationsPerTask = 1 << 17;  // Some microseconds.
  if (binary.workload.hasLoop) return binary.traits.lanes;
  return std::max<uint64_t>(kOperationsPerTask / binary.workload.operations, binary.traits.lanes);
}

// Many tasks for each worker even out the load, and large ones keep memory streaming.
Tiling Tiling::of(const CpuBinary& binary, const Launch& launch, unsigned workers) {
  constexpr uint64_t kTasksPerWorker = 64;
  const uint64_t threads =
      std::max(threadsIn(binary, launch) / (workers * kTasksPerWorker), threadsPerTask(binary));
  Tiling tiling;
  if (binary.groupThreads != 0) {
    tiling.width = divideUp(threads, binary.groupThreads);
    tiling.tasks =
        divideUp(uint64_t{launch.size[0]} * launch.size[1] * launch.size[2], tiling.width);
    return tiling;
  }
  const uint64_t lanes = binary.traits.lanes;
  tiling.width = std::min<uint64_t>(launch.size[0], roundUp(threads, lanes));
  if (const uint64_t width = widthForSweeps(binary, launch)) {
    // A worker's share is no wider than tall, so that its rows have something in common.
    const auto side = static_cast<uint64_t>(std::sqrt(threads * kTasksPerWorker));
    tiling.goesDown = true;
    tiling.width = std::min({tiling.width, width, std::max<uint64_t>(side / lanes, 2) * lanes});
  } else if (binary.workload.readsOtherRows) {
    tiling.width = std::min<uint64_t>(tiling.width, std::max<uint64_t>(2 * lanes, 8));
  }
  tiling.height = std::max<uint64_t>(threads / std::max(tiling.width, lanes), 1);
  for (const auto& [slot, reads] : binary.images) {
    if (!ImageWindow::pays(launch, slot, reads)) continue;
    const ImageWindow::Tile tile = ImageWindow::tileFor(reads, lanes);
    log(LogLevel::Debug, "a transposed input is read in tiles of {} x {}", tile.width, tile.height);
    tiling.width = tile.width;
    tiling.windowHeight = tile.height;
    tiling.goesDown = true;  // Each window fetches the one below it.
    tiling.height = roundUp(divideUp(threads, tile.width), tile.height);
    tiling.windowSlots.push_back(slot);
  }
  tiling.across = divideUp(launch.size[0], tiling.width);
  tiling.tasks = tiling.across * divideUp(launch.size[1], tiling.height);
  return tiling;
}

}  // namespace ilium::devices
