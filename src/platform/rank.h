// This process's place in a job that mpirun or Slurm started.
#pragma once

#include <optional>

namespace ilium {

struct Rank {
  unsigned index = 0;             ///< Among the job's processes on this machine,
  unsigned count = 1;             ///< of which there are this many.
  std::optional<unsigned> cores;  ///< What they have between them, where the launcher says.
};

/// Nothing outside such a job, or if its variables make no sense.
std::optional<Rank> localRank();

}  // namespace ilium
