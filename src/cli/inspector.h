// `ilium run --check` and `--trace`: the reference device, watched.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/commands.h"
#include "devices/reference/reference_device.h"
#include "il/source_text.h"
#include "runtime/device.h"

namespace ilium::cli {

struct TracedStep {
  uint32_t line = 0;
  std::string text;  ///< As the kernel's file has it.
  std::array<std::optional<uint32_t>, 4> written;
};

/// Prints findings and steps as they happen, unless they are wanted as JSON.
class Inspector {
 public:
  Inspector(const RunOptions& options, std::string_view kernelText);

  /// It must not outlive the inspector.
  std::shared_ptr<runtime::Device> openDevice();

  const std::optional<il::Extent>& tracedThread() const { return tracedThread_; }
  const std::vector<devices::reference::Finding>& findings() const { return findings_; }
  /// Kept only for JSON.
  const std::vector<TracedStep>& steps() const { return steps_; }

 private:
  void onStep(const devices::reference::TraceStep& step);

  const RunOptions& options_;
  il::SourceText text_;
  std::optional<il::Extent> tracedThread_;
  std::vector<devices::reference::Finding> findings_;
  std::vector<TracedStep> steps_;
};

}  // namespace ilium::cli
