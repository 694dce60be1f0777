#pragma once

#include "devices/cuda/gpu.h"

namespace ilium::devices::cuda {

/// A stream for LoadedKernels. Its `wait` also takes kLatestTicket.
/// `adopted` is a stream of someone else's to work in.
std::shared_ptr<Stream> makeStream(Gpu& gpu, StreamHandle adopted = nullptr);

}  // namespace ilium::devices::cuda
