#pragma once

#include "devices/cuda/ptx_kernel.h"

namespace ilium::devices {

/// As compilePtx, through the disk cache.
PtxKernel cachedPtx(const il::Program& program, const il::Specialization& specialization,
                    std::optional<std::chrono::milliseconds> timeLimit = std::nullopt);

}  // namespace ilium::devices
