#include "devices/opencl/variant.h"

#include <algorithm>

#include "ir/patterns.h"
#include "lower/lower.h"

namespace ilium::devices::opencl {
namespace {

namespace source = codegen::source;

/// Whether the threads of a group must run together. A barrier alone does not make it so, unless it
/// orders accesses to something that is written.
bool sharesData(const ir::Kernel& kernel) {
  bool meets = false, usesLocalMemory = false;
  unsigned mutableAccesses = 0;
  ir::walk(*kernel.body, [&](const ir::Node& node) {
    meets |= node.synchronizes();
    if (!node.accessesMemory()) return;
    const ir::Buffer& buffer = kernel.bufferOf(node);
    usesLocalMemory |= buffer.space == ir::Space::Local;
    if (buffer.space == ir::Space::Global && !buffer.readOnly) ++mutableAccesses;
  });
  const bool mayRepeat = ir::workloadOf(kernel).hasLoop;
  return usesLocalMemory || (meets && (mutableAccesses > 1 || mayRepeat));
}

/// Allows for the padding that aligns pointers.
uint64_t parameterBytesOf(const source::Source& source) {
  uint64_t bytes = 0;
  for (const source::Parameter& parameter : source.parameters) {
    bytes = parameter.kind == source::Parameter::Kind::Word ? bytes + 4 : (bytes + 7) / 8 * 8 + 8;
  }
  return bytes;
}

void requireWithin(uint64_t needed, uint64_t limit, std::string_view what, std::string_view query) {
  if (needed <= limit) return;
  fail(ErrorKind::NotSupported, "the kernel needs {} {}, and this OpenCL device allows {} ({})",
       needed, what, limit, query);
}

Variant write(const il::Program& program, const il::Specialization& specialization,
              const Candidate& device, const FlushingTrial& trial) {
  const Limits& limits = device.limits;
  const ir::Kernel kernel =
      lower::lower(program, specialization, source::targetFor(source::Loops::Unrolled));
  const bool usesDoubles = ir::contains(*kernel.body, ir::usesDoubles);
  if (usesDoubles && !limits.hasDoubles) {
    fail(ErrorKind::NotSupported,
         "the kernel uses doubles, and this OpenCL device has none (cl_khr_fp64)");
  }
  const uint32_t maxThreads = std::min(limits.groupThreads, limits.groupEdges[0]);
  if (!kernel.isPixel && sharesData(kernel)) {
    requireWithin(kernel.groupThreads(), maxThreads, "threads in a group that shares data",
                  "CL_DEVICE_MAX_WORK_GROUP_SIZE");
  }

  const bool flushes = trial.keepsDoubles || !usesDoubles;
  const source::Options options{.arithmetic = {.exact = flushes ? trial.exact : uint8_t{},
                                               .roundsDivision = limits.roundsDivision,
                                               .hasDoubles = limits.hasDoubles},
                                .bufferOffsets = true,
                                .avoidsPoclFaults = !device.isGpu,
                                .maxGroupThreads = maxThreads};
  return {source::emit(kernel, options), ir::workloadOf(kernel),
          kernel.isPixel ? 0 : kernel.groupThreads()};
}

}  // namespace

Variant writeVariant(const il::Program& program, const il::Specialization& specialization,
                     const Candidate& device, const FlushingTrial& trial) {
  const Limits& limits = device.limits;
  Variant variant = write(program, specialization, device, trial);
  // The specification counts on 8 bytes for each parameter, and drivers hold kernels to that.
  const bool hasRoom = variant.source.parameters.size() * 8 <= limits.parameterBytes;
  if (!hasRoom && std::ranges::any_of(specialization.slots, &il::SlotState::hostCopy)) {
    variant = write(program, specialization.withConstantsInBuffers(), device, trial);
  }

  const source::Source& source = variant.source;
  requireWithin(parameterBytesOf(source), limits.parameterBytes, "bytes of parameters",
                "CL_DEVICE_MAX_PARAMETER_SIZE");
  requireWithin(source.localBytes, limits.localBytes, "bytes of local memory",
                "CL_DEVICE_LOCAL_MEM_SIZE");
  requireWithin(source.constantBytes, limits.constantBytes, "bytes of immediate constants",
                "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE");
  return variant;
}

}  // namespace ilium::devices::opencl
