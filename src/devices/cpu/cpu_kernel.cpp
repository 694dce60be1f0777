#include "devices/cpu/cpu_kernel.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "devices/arguments.h"
#include "lower/lower.h"
#include "support/float_mode.h"
#include "support/processors.h"

namespace ilium::devices {
namespace {

uint64_t divideUp(uint64_t amount, uint64_t divisor) { return (amount + divisor - 1) / divisor; }

bool isWavefrontBarrier(uint32_t barrier) { return barrier % 2 == 1; }

struct alignas(64) CacheLine {
  std::byte bytes[64];
};

}  // namespace

CpuBinary compileForCpu(const il::Program& program, const il::Specialization& specialization,
                        const codegen::Processor& processor, codegen::Output output) {
  const ir::Kernel kernel = lower::lower(program, specialization, codegen::simdTarget(processor));
  codegen::ArgumentLayout layout = codegen::ArgumentLayout::of(kernel);
  auto [code, traits] = codegen::generateSimd(kernel, layout, processor, output);
  return {std::move(code),
          std::move(layout),
          traits,
          ir::workloadOf(kernel),
          kernel.isPixel ? 0 : kernel.groupThreads(),
          ir::sweptImagesOf(kernel)};
}

/// A task is a tile of pixels, or `width` groups in a row.
struct CpuKernel::Tiling {
  uint64_t width = 1;
  uint64_t height = 1;
  uint64_t across = 1;
  uint64_t tasks = 1;
};

CpuKernel::CpuKernel(CpuBinary binary, std::shared_ptr<PerProcess<ThreadPool>> pool)
    : binary_(std::move(binary)), code_(binary_.code), pool_(std::move(pool)) {
  binary_.code = std::string();
}

uint64_t CpuKernel::threadsIn(const Launch& launch) const {
  const uint64_t rows = uint64_t{launch.size[1]} * launch.size[2];
  // Saturates: the figure only guides the division of work.
  return std::min(launch.size[0] * rows, uint64_t{1} << 48) * std::max(binary_.groupThreads, 1U);
}

uint64_t CpuKernel::threadsPerTask() const {
  constexpr uint64_t kOperationsPerTask = 1 << 17;  // Some microseconds.
  if (binary_.workload.hasLoop) return binary_.traits.lanes;
  return std::max<uint64_t>(kOperationsPerTask / binary_.workload.operations, binary_.traits.lanes);
}

bool CpuKernel::isBrief(const Launch& launch) const {
  constexpr uint32_t kMaxOperations = 200;  // Bounds what it can spill to the stack.
  const uint64_t rows = binary_.groupThreads == 0 ? launch.size[1] : 0;
  return !binary_.workload.hasLoop && binary_.workload.operations <= kMaxOperations &&
         std::max(threadsIn(launch), rows * binary_.traits.lanes) <= threadsPerTask();
}

bool CpuKernel::shouldStream(const Launch& launch) const {
  static const uint64_t cacheBytes = lastLevelCacheBytes();
  constexpr uint64_t kBytesPerThread = 64;
  uint64_t bytes = 0;
  for (const Binding& binding : launch.bindings) bytes += binding.bytes;
  return std::min(bytes, threadsIn(launch) * kBytesPerThread) > cacheBytes;
}

// Many tasks for each worker even out the load, and large ones keep memory streaming.
CpuKernel::Tiling CpuKernel::tile(const Launch& launch, unsigned workers) const {
  constexpr uint64_t kTasksPerWorker = 64;
  const uint64_t threads =
      std::max(threadsIn(launch) / (workers * kTasksPerWorker), threadsPerTask());
  Tiling tiling;
  if (binary_.groupThreads != 0) {
    tiling.width = divideUp(threads, binary_.groupThreads);
    tiling.tasks =
        divideUp(uint64_t{launch.size[0]} * launch.size[1] * launch.size[2], tiling.width);
    return tiling;
  }
  const uint64_t lanes = binary_.traits.lanes;
  tiling.width = std::min<uint64_t>(launch.size[0], divideUp(threads, lanes) * lanes);

  if (binary_.workload.readsOtherRows) tiling.width = std::min<uint64_t>(tiling.width, 2 * lanes);
  tiling.height = std::max<uint64_t>(threads / std::max(tiling.width, lanes), 1);
  tiling.across = divideUp(launch.size[0], tiling.width);
  tiling.tasks = tiling.across * divideUp(launch.size[1], tiling.height);
  return tiling;
}

CpuKernel::PackedImages CpuKernel::pack(const Launch& launch, const Tiling& tiling,
                                        ThreadPool& pool) const {
  PackedImages packed;
  for (const auto& [slot, sweep] : binary_.swept) {
    auto copy = PackedImage::make(launch, slot, sweep, threadsIn(launch), tiling.width, pool);
    if (copy) packed.push_back(std::move(copy));
  }
  return packed;
}

void CpuKernel::redirect(const PackedImages& packed, uint64_t x, uint64_t y,
                         std::byte* arguments) const {
  for (const auto& copy : packed) {
    const std::byte* address = copy->addressFor(x, y);
    std::memcpy(arguments + binary_.layout.addresses.at(copy->slot()),
                static_cast<const void*>(&address), sizeof address);
  }
}

void CpuKernel::runTile(const Launch& launch, const Tiling& tiling, uint64_t task,
                        const PackedImages& packed, std::byte* arguments,
                        codegen::Work& work) const {
  const uint64_t left = task % tiling.across * tiling.width;
  const uint64_t top = task / tiling.across * tiling.height;
  work.first = launch.origin[0] + left;
  work.end = launch.origin[0] + std::min<uint64_t>(left + tiling.width, launch.size[0]);
  for (uint64_t row = top; row < std::min<uint64_t>(top + tiling.height, launch.size[1]); ++row) {
    work.coordinates[1] = launch.origin[1] + row;
    redirect(packed, left, row, arguments);
    code_.entry()(arguments, &work);
  }
}

void CpuKernel::runGroups(const Launch& launch, const Tiling& tiling, uint64_t task,
                          const std::byte* arguments, codegen::Work& work) const {
  auto& [x, y, z] = work.coordinates;
  const uint64_t first = task * tiling.width;
  x = first % launch.size[0];
  y = first / launch.size[0] % launch.size[1];
  z = first / launch.size[0] / launch.size[1];
  for (uint64_t count = 0; count < tiling.width && z < launch.size[2] && !*work.stop; ++count) {
    runGroup(arguments, work);
    if (++x < launch.size[0]) continue;
    x = 0;
    if (++y < launch.size[1]) continue;
    y = 0;
    ++z;
  }
}

void CpuKernel::runGroup(const std::byte* arguments, codegen::Work& work) const {
  const uint32_t threads = binary_.groupThreads;
  if (!binary_.traits.hasWavefrontBarriers) {
    work.first = 0;
    work.end = threads;
    do {
      code_.entry()(arguments, &work);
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
        code_.entry()(arguments, &work);
        wavefront = {work.barrier, work.vote};
      }
      isFirstTurn = false;
    } while (std::ranges::any_of(wavefronts, isUnderWay) && !*work.stop);
    const bool vote = std::ranges::any_of(wavefronts, &Wavefront::vote);
    for (Wavefront& wavefront : wavefronts) wavefront.vote = vote ? 1 : 0;
  } while (all[0].barrier != 0 && !*work.stop);
}

void CpuKernel::run(const Launch& launch) const {
  ThreadPool& pool = pool_->get();
  const Tiling tiling = tile(launch, pool.threads());
  const PackedImages packed = pack(launch, tiling, pool);
  std::vector<std::byte> arguments(binary_.layout.bytes);
  packArguments(binary_.layout, launch, arguments);
  for (const auto& copy : packed) {
    const uint32_t pitch = copy->pitch();
    const ir::Argument argument{ir::Argument::Kind::Pitch, copy->slot()};
    std::memcpy(&arguments[binary_.layout.words.at(argument.encode())], &pitch, sizeof pitch);
  }
  redirect(packed, 0, 0, arguments.data());
  const bool streams = shouldStream(launch);

  static constexpr std::atomic<bool> kNever = false;
  const std::atomic<bool>* stop = launch.stop ? launch.stop.get() : &kNever;

  std::atomic<uint64_t> nextTask = 0;
  const auto takeTasks = [&] {
    const size_t lines = divideUp(binary_.traits.scratchBytes, sizeof(CacheLine));
    const auto scratch = lines != 0 ? std::make_unique_for_overwrite<CacheLine[]>(lines) : nullptr;
    std::vector<std::byte> own = packed.empty() ? std::vector<std::byte>() : arguments;
    std::byte* given = packed.empty() ? arguments.data() : own.data();
    codegen::Work work{.scratch = reinterpret_cast<std::byte*>(scratch.get()),
                       .stop = stop,
                       .streams = streams ? 1U : 0U};
    const ScopedFloatMode mode(binary_.traits.keepsDenormals ? Denormals::Keep : Denormals::Flush);
    for (uint64_t task = nextTask++; task < tiling.tasks && !*stop; task = nextTask++) {
      binary_.groupThreads == 0 ? runTile(launch, tiling, task, packed, given, work)
                                : runGroups(launch, tiling, task, given, work);
    }
    if (streams) finishStreamingStores();
  };
  pool.share(tiling.tasks - 1, std::cref(takeTasks));
}

}  // namespace ilium::devices
