#include "devices/opencl/cached_variant.h"

#include "devices/cache/cached.h"

namespace ilium {

ILIUM_FIELDS(devices::opencl::Limits, groupThreads, groupEdges, localBytes, allocationBytes,
             constantBytes, parameterBytes, stackBytes, hasDoubles, roundsDivision);
ILIUM_FIELDS(ir::Argument, kind, slot, detail);
ILIUM_FIELDS(codegen::source::Parameter, kind, name, slot, elementBytes, argument);
ILIUM_FIELDS(codegen::source::Source, text, buildOptions, parameters, workGroup, localBytes,
             constantBytes, scratchBytes);
ILIUM_FIELDS(devices::opencl::Variant, source, workload, groupThreads, maxThreads);

}  // namespace ilium

namespace ilium::devices::opencl {

Variant cachedVariant(const il::Program& program, const il::Specialization& specialization,
                      const Candidate& device, const Behaviour& behaviour) {
  return cache::cached(
      program, specialization,
      std::tuple("opencl", device.info.description, device.kind, device.limits, behaviour),
      [&] { return writeVariant(program, specialization, device, behaviour); });
}

}  // namespace ilium::devices::opencl
