#pragma once

#include "devices/cuda/gpu.h"

namespace ilium::devices::cuda {

/// A stream for LoadedKernels. Its `wait` also takes kLatestTicket.
std::shared_ptr<Stream> makeStream(Gpu& gpu);

}  // namespace ilium::devices::cuda
