#include "platform/linux/control_groups.h"

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

namespace ilium {
namespace {

/// Of the process's own groups and their ancestors, in version 2 and in version 1's `controller`.
std::vector<std::string> groupFolders(const std::string& controller) {
  std::vector<std::string> folders;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const size_t first = line.find(':');
    const size_t second = line.find(':', first + 1);
    const std::string controllers = line.substr(first + 1, second - first - 1);
    const bool isUnified = controllers.empty();
    if (!isUnified && ("," + controllers + ",").find("," + controller + ",") == line.npos) continue;
    const std::string root = "/sys/fs/cgroup/" + (isUnified ? "" : controller);
    for (std::string group = line.substr(second + 1);; group.erase(group.rfind('/'))) {
      folders.push_back(root + group + "/");
      if (!group.starts_with('/')) break;
    }
  }
  return folders;
}

/// The number that is word `index` of a file; 0 where there is no limit, or no file.
uint64_t numberIn(const std::string& path, unsigned index = 0) {
  std::ifstream file(path);
  std::string word;
  for (unsigned read = 0; read <= index; ++read) file >> word;
  return file ? std::max(std::strtoll(word.c_str(), nullptr, 10), 0LL) : 0;
}

}  // namespace

uint64_t memoryAllowedByGroups() {
  uint64_t lowest = UINT64_MAX;
  for (const std::string& folder : groupFolders("memory")) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (const uint64_t limit = numberIn(folder + file)) lowest = std::min(lowest, limit);
    }
  }
  return lowest;
}

unsigned coresAllowedByGroups() {
  uint64_t lowest = UINT_MAX;
  const auto holdTo = [&](uint64_t quota, uint64_t period) {
    if (quota > 0 && period > 0) lowest = std::min(lowest, (quota + period - 1) / period);
  };
  for (const std::string& folder : groupFolders("cpu")) {
    holdTo(numberIn(folder + "cpu.max"), numberIn(folder + "cpu.max", 1));
    holdTo(numberIn(folder + "cpu.cfs_quota_us"), numberIn(folder + "cpu.cfs_period_us"));
  }
  return lowest;
}

}  // namespace ilium
