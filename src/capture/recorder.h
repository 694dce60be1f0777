// Saves a program's kernels and launches in ILIUM_CAPTURE_DIR, which processes may share. Whatever
// cannot be saved is reported on standard error, and the program goes on.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "capture/record.h"
#include "runtime/context.h"

namespace ilium::capture {

constexpr std::string_view kKernelPrefix = "kernel-";
constexpr unsigned kDefaultLaunches = 4;  ///< Of each kernel.
constexpr unsigned kMaxLaunches = 9999;
constexpr unsigned kDefaultMegabytes = 256;  ///< For all launches together.
constexpr unsigned kMaxMegabytes = 1 << 20;

/// Follows one kernel.
class Recorder {
 public:
  /// Saves the text, which need not be valid. Null if no capture is wanted, or if that fails.
  static std::shared_ptr<Recorder> start(const std::string& kernel);

  Recorder(const Configuration& configuration, std::string kernel);

  /// Call these before the launch is queued, so that even one that ends the process is on disk.
  void record(runtime::Device& device, const runtime::Module& module,
              const runtime::Domain& domain);
  void record(runtime::Device& device, const runtime::Module& module, const runtime::Grid& grid);

 private:
  struct Survey;

  void record(runtime::Device& device, const runtime::Module& module, Record launch);
  /// False if there is no room for it.
  bool save(runtime::Device& device, const runtime::Module& module, Record& launch);
  Survey survey() const;
  void skip(std::string_view reason);

  std::string folder_, kernel_;
  std::string name_;  ///< Of the kernel's file, without the extension.
  unsigned maxLaunches_;
  uint64_t maxBytes_;
  std::atomic<bool> done_ = false;
  std::atomic<bool> skipped_ = false;
  std::atomic<uint64_t> room_;  ///< As last seen, so no less than there is.
};

}  // namespace ilium::capture
