#pragma once

#include <functional>
#include <memory>

#include "devices/block_pool.h"
#include "platform/pages.h"

namespace ilium::devices {

/// Keeps some of the memory that launches use for copies. Fresh pages are cleared as they are first
/// touched, one at a time, while the other workers wait.
class ScratchPool {
 public:
  using Block = std::unique_ptr<Pages, std::function<void(Pages*)>>;

  ScratchPool();
  ~ScratchPool();

  /// With any contents. Throws OutOfMemory.
  Block take(uint64_t bytes);

 private:
  BlockPool blocks_;
};

}  // namespace ilium::devices
