#include "devices/cpu/cached_binary.h"

#include "devices/cache/cached.h"

namespace ilium {

ILIUM_FIELDS(codegen::Processor, instructionSet, triple, name, features);
ILIUM_FIELDS(devices::CpuBinary, code, layout, traits, workload, groupThreads, images);

template <>
inline constexpr bool kIsStoredWhole<codegen::SimdTraits> = true;

}  // namespace ilium

namespace ilium::devices {

CpuBinary cachedBinary(const il::Program& program, const il::Specialization& specialization,
                       const codegen::Processor& processor) {
  return cache::cached(program, specialization, std::tuple("cpu", processor),
                       [&] { return compileForCpu(program, specialization, processor); });
}

}  // namespace ilium::devices
