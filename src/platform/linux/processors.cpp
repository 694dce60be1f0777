#include "platform/processors.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>

#include "platform/linux/control_groups.h"
#include "platform/rank.h"

namespace ilium {
namespace {

/// What follows `separator` on the first line of a file that starts with `prefix`.
std::string findField(const std::string& path, std::string_view prefix,
                      std::string_view separator) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const size_t found = line.starts_with(prefix) ? line.find(separator, prefix.size()) : line.npos;
    if (found != line.npos) return line.substr(found + separator.size());
  }
  return {};
}

using CoreSet = std::array<cpu_set_t, 8>;

CoreSet coresOfThread(pid_t thread = 0) noexcept {
  CoreSet cores = {};
  sched_getaffinity(thread, sizeof cores, cores.data());
  return cores;
}

/// The one thing that Ilium asks of the system as it loads, because later may be too late.
const CoreSet coresAtLoad = coresOfThread();

/// A client that pins its thread to one core before calInit, as CALDGEMM does, has not meant to
/// confine its GPU to that core.
CoreSet coresOfProcess() {
  const CoreSet cores = coresOfThread();
  return CPU_COUNT_S(sizeof cores, cores.data()) == 1 ? coresAtLoad : cores;
}

/// A launcher may have bound the rank to its share already, so the whole is not the rank's own
/// affinity but that of the processes above it.
unsigned shareOf(const Rank& rank, CoreSet cores) {
  for (const pid_t above : {getppid(), pid_t{1}}) {
    const CoreSet theirs = coresOfThread(above);
    CPU_OR_S(sizeof cores, cores.data(), cores.data(), theirs.data());
  }
  const unsigned counted = CPU_COUNT_S(sizeof cores, cores.data());
  const unsigned whole = std::min(rank.cores.value_or(counted), coresAllowedByGroups());
  return std::max(whole / rank.count + (rank.index < whole % rank.count ? 1 : 0), 1U);
}

}  // namespace

unsigned usableCores() {
  const CoreSet allowed = coresOfProcess();
  const long counted = CPU_COUNT_S(sizeof allowed, allowed.data());
  const long cores = counted > 0 ? counted : sysconf(_SC_NPROCESSORS_ONLN);
  const auto rank = localRank();
  return std::min<long>(std::max(cores, 1L),
                        rank ? shareOf(*rank, allowed) : coresAllowedByGroups());
}

void allowAllUsableCores() {
  const CoreSet allowed = coresOfProcess();
  sched_setaffinity(0, sizeof allowed, allowed.data());
}

uint64_t lastLevelCacheBytes() {
  constexpr long kTypical = 8 << 20;
  const long bytes = std::max(sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE));
  return bytes > 0 ? bytes : kTypical;
}

uint64_t coreCacheBytes() {
  constexpr long kTypical = 512 << 10;
  const long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
  return bytes > 0 ? bytes : kTypical;
}

ProcessorModel processorModel() {
  ProcessorModel model;
  if (std::string name = findField("/proc/cpuinfo", "model name", ": "); !name.empty())
    model.name = std::move(name);
  const auto number = [](std::string_view field) {
    return std::strtol(findField("/proc/cpuinfo", field, ": ").c_str(), nullptr, 10);
  };
  if (const long clock = number("cpu MHz"); clock > 0) model.clockMHz = clock;
  const long threadsPerCore = std::max(number("siblings") / std::max(number("cpu cores"), 1L), 1L);
  model.physicalCores = std::max(sysconf(_SC_NPROCESSORS_ONLN) / threadsPerCore, 1L);
  return model;
}

}  // namespace ilium
