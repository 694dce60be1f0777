#include "platform/rank.h"

#include <charconv>
#include <cstdint>
#include <string_view>

#include "support/configuration.h"
#include "support/text.h"

namespace ilium {
namespace {

/// Removes `prefix` and a number from the front of `text`, if both are there.
std::optional<unsigned> takeNumber(std::string_view& text, std::string_view prefix = "") {
  if (!text.starts_with(prefix)) return std::nullopt;
  unsigned number = 0;
  const auto [stop, error] = std::from_chars(text.begin() + prefix.size(), text.end(), number);
  if (error != std::errc()) return std::nullopt;
  text = {stop, text.end()};
  return number;
}

std::optional<unsigned> numberIn(const char* variable) {
  return parseWhole<unsigned>(environmentVariable(variable).value_or(""));
}

/// Slurm lists the tasks of every node, as in `4(x2),3`. A batch script has no such list, and is
/// no rank.
std::optional<unsigned> slurmTasksOnThisNode() {
  const std::string list = environmentVariable("SLURM_STEP_TASKS_PER_NODE").value_or("");
  const unsigned node = numberIn("SLURM_NODEID").value_or(0);
  std::string_view text = list;
  uint64_t nodes = 0;
  for (auto tasks = takeNumber(text); tasks; tasks = takeNumber(text, ",")) {
    nodes += takeNumber(text, "(x").value_or(1);
    if (node < nodes) return tasks;
    if (text.starts_with(')')) text.remove_prefix(1);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Rank> localRank() {
  // Slurm is last, since under mpirun its variables describe mpirun's daemons.
  const std::pair<std::optional<unsigned>, std::optional<unsigned>> launchers[] = {
      {numberIn("OMPI_COMM_WORLD_LOCAL_RANK"), numberIn("OMPI_COMM_WORLD_LOCAL_SIZE")},
      {numberIn("MPI_LOCALRANKID"), numberIn("MPI_LOCALNRANKS")},
      {numberIn("MV2_COMM_WORLD_LOCAL_RANK"), numberIn("MV2_COMM_WORLD_LOCAL_SIZE")},
      {numberIn("SLURM_LOCALID"), slurmTasksOnThisNode()},
  };
  for (const auto& [index, count] : launchers) {
    if (index && count && *index < *count)
      return Rank{*index, *count, numberIn("SLURM_CPUS_ON_NODE")};
  }
  return std::nullopt;
}

}  // namespace ilium
