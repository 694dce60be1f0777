#include "devices/cpu/cpu_kernel.h"

#include <algorithm>
#include <atomic>

#include "devices/arguments.h"
#include "devices/cpu/group_scheduler.h"
#include "devices/cpu/task_runner.h"
#include "devices/cpu/task_shares.h"
#include "support/processors.h"

namespace ilium::devices {
namespace {

const std::atomic<bool>* stopFlagOf(const Launch& launch) {
  static constexpr std::atomic<bool> kNever = false;
  return launch.stop ? launch.stop.get() : &kNever;
}

}  // namespace

CpuKernel::CpuKernel(CpuBinary binary, std::shared_ptr<PerProcess<Workers>> workers)
    : binary_(std::move(binary)), code_(binary_.code), workers_(std::move(workers)) {
  binary_.code = std::string();
}

bool CpuKernel::isBrief(const Launch& launch) const {
  constexpr uint32_t kMaxOperations = 200;  // Bounds what it can spill to the stack.
  const uint64_t rows = binary_.groupThreads == 0 ? launch.size[1] : 0;
  return !binary_.workload.hasLoop && binary_.workload.operations <= kMaxOperations &&
         std::max(threadsIn(binary_, launch), rows * binary_.traits.lanes) <=
             threadsPerTask(binary_);
}

bool CpuKernel::shouldStream(const Launch& launch) const {
  static const uint64_t cacheBytes = lastLevelCacheBytes();
  constexpr uint64_t kBytesPerThread = 64;
  uint64_t bytes = 0;
  for (const Binding& binding : launch.bindings) bytes += binding.bytes;
  return std::min(bytes, threadsIn(binary_, launch) * kBytesPerThread) > cacheBytes;
}

PackedImages CpuKernel::pack(const Launch& launch, Workers& workers) const {
  PackedImages packed;
  for (const auto& [slot, reads] : binary_.images) {
    if (reads.isSwept == 0) continue;
    auto copy = PackedImage::make(launch, slot, reads, threadsIn(binary_, launch),
                                  binary_.traits.lanes, workers);
    if (copy) packed.push_back(std::move(copy));
  }
  return packed;
}

ScopedFloatMode CpuKernel::floatMode() const {
  return ScopedFloatMode(binary_.traits.keepsDenormals ? Denormals::Keep : Denormals::Flush);
}

void CpuKernel::runWithWaits(const Launch& launch, Workers& workers) const {
  std::vector<std::byte> arguments(binary_.layout.bytes);
  packArguments(binary_.layout, launch, arguments);
  GroupScheduler scheduler(binary_, code_.entry(), launch, arguments.data(), stopFlagOf(launch),
                           workers.pool.threads());
  const auto takeGroups = [&] {
    const ScopedFloatMode mode = floatMode();
    scheduler.work();
  };
  workers.pool.share(scheduler.groups() - 1, std::cref(takeGroups));
}

void CpuKernel::run(const Launch& launch) const {
  Workers& workers = workers_->get();
  if (binary_.traits.yields) return runWithWaits(launch, workers);
  const Tiling tiling = Tiling::of(binary_, launch, workers.pool.threads());
  const PackedImages packed = pack(launch, workers);
  std::vector<std::byte> arguments(binary_.layout.bytes);
  packArguments(binary_.layout, launch, arguments);
  const bool streams = shouldStream(launch);
  const std::atomic<bool>* stop = stopFlagOf(launch);

  TaskShares shares(tiling.tasks, tiling.goesDown ? workers.pool.threads() : 1);
  const auto takeTasks = [&] {
    const auto scratch = allocateLines(binary_.traits.scratchBytes);
    TaskRunner runner(binary_, code_.entry(), launch, tiling, packed, arguments);
    codegen::Work work{.scratch = reinterpret_cast<std::byte*>(scratch.get()),
                       .stop = stop,
                       .streams = streams ? 1U : 0U};
    const ScopedFloatMode mode = floatMode();
    shares.take([&](uint64_t task) {
      if (*stop) return false;
      runner.run(task, work);
      return true;
    });
    if (streams) finishStreamingStores();
  };
  workers.pool.share(tiling.tasks - 1, std::cref(takeTasks));
}

}  // namespace ilium::devices
