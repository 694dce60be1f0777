#include "devices/opencl/variant.h"

#include <algorithm>

#include "codegen/pixel_block.h"
#include "devices/opencl/private_memory.h"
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
    const bool isWord = parameter.kind == source::Parameter::Kind::Word ||
                        parameter.kind == source::Parameter::Kind::Zero;
    bytes = isWord ? bytes + 4 : (bytes + 7) / 8 * 8 + 8;
  }
  return bytes;
}

void requireWithin(uint64_t needed, uint64_t limit, std::string_view what, std::string_view query) {
  if (needed <= limit) return;
  fail(ErrorKind::NotSupported, "the kernel needs {} {}, and this OpenCL device allows {} ({})",
       needed, what, limit, query);
}

/// How many threads a work-group of this kernel may have. Throws if too few of them could meet.
uint32_t maxThreadsFor(const ir::Kernel& kernel, const Candidate& device) {
  const Limits& limits = device.limits;
  const bool staysWhole = !kernel.isPixel && sharesData(kernel);
  const uint32_t threads =
      kernel.isPixel ? limits.groupThreads : std::min(limits.groupThreads, limits.groupEdges[0]);
  if (staysWhole) {
    requireWithin(kernel.groupThreads(), threads, "threads in a group that shares data",
                  "CL_DEVICE_MAX_WORK_GROUP_SIZE");
  }
  if (device.kind != DeviceKind::Cpu) return threads;

  const uint64_t room = limits.stackBytes / 4 * 3;
  const uint64_t threadBytes = std::max<uint64_t>(keptValueBytes(kernel), 1);
  requireWithin(threadBytes * (staysWhole ? kernel.groupThreads() : 1), room,
                "bytes for a group's registers across barriers and loops",
                "three quarters of the stack size, which `ulimit -s` sets");
  return static_cast<uint32_t>(std::min<uint64_t>(threads, room / threadBytes));
}

// A GPU interleaves its threads' arrays, which is faster than the scratch buffer. But it sets that
// much aside for every thread that it could run, and AMD's cannot hold the largest at all.
bool needsScratch(const ir::Kernel& kernel, const Candidate& device) {
  constexpr uint64_t kMaxGpuThreadBytes = 32 << 10;
  const uint64_t bytes = privateArrayBytes(kernel);
  if (device.kind != DeviceKind::Cpu) return bytes > kMaxGpuThreadBytes;
  const uint32_t threads = kernel.isPixel ? codegen::kPixelBlockThreads : kernel.groupThreads();
  return bytes * threads > device.limits.stackBytes / 16;
}

source::Arithmetic arithmeticFor(const Limits& limits, const Behaviour& behaviour,
                                 bool usesDoubles) {
  return {.exact = behaviour.keepsDoubles || !usesDoubles ? behaviour.exact : uint8_t{},
          .roundsDivision = limits.roundsDivision && !behaviour.misroundsDivision,
          .hasDoubles = limits.hasDoubles && !behaviour.misroundsDivision,
          .hidesOperands = behaviour.rewritesFloats};
}

Variant write(const il::Program& program, const il::Specialization& specialization,
              const Candidate& device, const Behaviour& behaviour) {
  const Limits& limits = device.limits;
  const ir::Kernel kernel =
      lower::lower(program, specialization, source::targetFor(source::Loops::Unrolled));
  const bool usesDoubles = ir::contains(*kernel.body, ir::usesDoubles);
  if (usesDoubles && !limits.hasDoubles) {
    fail(ErrorKind::NotSupported,
         "the kernel uses doubles, and this OpenCL device has none (cl_khr_fp64)");
  }
  const source::Options options{.arithmetic = arithmeticFor(limits, behaviour, usesDoubles),
                                .bufferOffsets = true,
                                .avoidsPoclFaults = device.kind == DeviceKind::Cpu,
                                .omitsFences = behaviour.cutsLoopsShort,
                                .usesScratch = needsScratch(kernel, device),
                                .maxGroupThreads = maxThreadsFor(kernel, device)};
  source::Source source = source::emit(kernel, options);
  if (device.misoptimizesBarriers &&
      ir::contains(*kernel.body, [](const ir::Node& node) { return node.synchronizes(); })) {
    source.buildOptions += " -cl-opt-disable";
  }
  return {std::move(source), ir::workloadOf(kernel), kernel.isPixel ? 0 : kernel.groupThreads(),
          options.maxGroupThreads};
}

}  // namespace

Variant writeVariant(const il::Program& program, const il::Specialization& specialization,
                     const Candidate& device, const Behaviour& behaviour) {
  const Limits& limits = device.limits;
  Variant variant = write(program, specialization, device, behaviour);
  // The specification counts on 8 bytes for each parameter, and drivers hold kernels to that.
  const bool hasRoom = variant.source.parameters.size() * 8 <= limits.parameterBytes;
  if (!hasRoom && std::ranges::any_of(specialization.slots, &il::SlotState::hostCopy)) {
    variant = write(program, specialization.withConstantsInBuffers(), device, behaviour);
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
