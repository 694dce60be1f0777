#pragma once

#include <map>

#include "devices/compiled/input_copy.h"
#include "devices/cuda/gpu.h"

namespace ilium::devices::cuda {

/// The memory that an InputCopy plans, for one stream of a GPU.
class CopiedInputs {
 public:
  CopiedInputs(Gpu& gpu, StreamHandle stream) : gpu_(gpu), stream_(stream) {}

  /// Where it pays, queues a copy and binds that instead. The bindings have their addresses, and
  /// `held` lasts until the launch ends.
  void substitute(const ir::ReadImages& images, Launch& launch,
                  std::vector<std::shared_ptr<Memory>>& held);

 private:
  /// Null if the GPU is full.
  std::shared_ptr<DriverMemory> blockFor(uint16_t slot, uint64_t bytes);

  Gpu& gpu_;
  StreamHandle stream_;
  /// Launches run one after another, so those in the queue share a block for each slot.
  std::map<uint16_t, std::weak_ptr<DriverMemory>> blocks_;
};

}  // namespace ilium::devices::cuda
