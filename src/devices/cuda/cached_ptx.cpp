#include "devices/cuda/cached_ptx.h"

#include "devices/cache/cached.h"

namespace ilium {

ILIUM_FIELDS(devices::PtxKernel, text, layout, workload, groupThreads, images);

}  // namespace ilium

namespace ilium::devices {

PtxKernel cachedPtx(const il::Program& program, const il::Specialization& specialization,
                    std::optional<std::chrono::milliseconds> timeLimit) {
  // The PTX is the same for every GPU. The driver has a cache of its own for the next stage.
  return cache::cached(
      program, specialization,
      std::tuple("ptx", static_cast<uint32_t>(timeLimit ? timeLimit->count() : 0)),
      [&] { return compilePtx(program, specialization, codegen::Output::Assembly, timeLimit); });
}

}  // namespace ilium::devices
