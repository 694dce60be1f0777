#pragma once

#include <map>

#include "devices/cuda/gpu.h"
#include "ir/analysis/image_reads.h"

namespace ilium::devices::cuda {

/// One stream's copies of the inputs in which each pixel sweeps rows of its own, as in a matrix
/// product. Rows that lie a round number of bytes apart meet in one bank of the first cache, and a
/// warp then reads them in turn. The kernel sees only another address and pitch.
class PaddedInputs {
 public:
  PaddedInputs(Gpu& gpu, StreamHandle stream) : gpu_(gpu), stream_(stream) {}

  /// Where it pays, queues a copy and binds that instead. The bindings have their addresses, and
  /// `held` lasts until the launch ends.
  void substitute(const ir::ReadImages& images, Launch& launch,
                  std::vector<std::shared_ptr<Memory>>& held);

 private:
  /// Null if the GPU is full.
  std::shared_ptr<DriverMemory> blockFor(uint16_t slot, uint64_t bytes);

  Gpu& gpu_;
  StreamHandle stream_;
  /// Launches take turns, so those in the queue share a block for each slot.
  std::map<uint16_t, std::weak_ptr<DriverMemory>> blocks_;
};

}  // namespace ilium::devices::cuda
