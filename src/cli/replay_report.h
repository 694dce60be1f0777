#pragma once

#include <algorithm>
#include <string>

#include "capture/replay.h"

namespace ilium::cli {

struct ReplayedLaunch {
  std::string path;
  std::string capturedOn;
  capture::Replay replay;
  std::string failure;  ///< Why it could not be read or run.

  bool agrees() const {
    return failure.empty() && std::ranges::all_of(replay.outputs, [](const auto& output) {
             return output.comparison.differing == 0;
           });
  }
};

}  // namespace ilium::cli
