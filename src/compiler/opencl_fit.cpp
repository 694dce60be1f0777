#include "compiler/opencl_fit.h"

#include <algorithm>

#include "codegen/pixel_block.h"
#include "ir/analysis/private_memory.h"
#include "ir/patterns.h"
#include "support/error.h"

namespace ilium::compiler::opencl {
namespace {

namespace source = codegen::source;

/// Whether the threads of a group must run as one work-group, and not as several of at most
/// `maxThreads`. A barrier makes it so if it orders accesses to something that is written, unless
/// it is a wavefront's and no wavefront would be cut.
bool sharesData(const ir::Kernel& kernel, uint32_t maxThreads) {
  const bool cutsWavefronts = source::workGroupSize(kernel, maxThreads) % ir::kWavefrontSize != 0;
  bool meets = false, usesLocalMemory = false;
  unsigned sharedAccesses = 0;
  ir::walk(*kernel.body, [&](const ir::Node& node) {
    meets |= node.synchronizes() && (cutsWavefronts || node.scope() == ir::Scope::Group);
    usesLocalMemory |= kernel.accessesLocalMemory(node);
    sharedAccesses += kernel.accessesSharedMemory(node) ? 1 : 0;
  });
  return usesLocalMemory ||
         (meets && (sharedAccesses > 1 || ir::contains(*kernel.body, ir::Op::Loop)));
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
uint32_t maxThreadsFor(const ir::Kernel& kernel, const Driver& device) {
  const Limits& limits = device.limits;
  const uint32_t threads =
      kernel.isPixel ? limits.groupThreads : std::min(limits.groupThreads, limits.groupEdges[0]);
  const uint64_t room = limits.stackBytes / 4 * 3;
  const bool usesStack = device.kind == DeviceKind::Cpu;
  const uint64_t threadBytes = usesStack ? std::max<uint64_t>(ir::keptValueBytes(kernel), 1) : 0;
  const uint32_t fitting =
      usesStack ? std::clamp<uint64_t>(room / threadBytes, 1, threads) : threads;
  const bool staysWhole = !kernel.isPixel && sharesData(kernel, fitting);
  if (staysWhole) {
    requireWithin(kernel.groupThreads(), threads, "threads in a group that shares data",
                  "CL_DEVICE_MAX_WORK_GROUP_SIZE");
  }
  requireWithin(threadBytes * (staysWhole ? kernel.groupThreads() : 1), room,
                "bytes for a group's registers across barriers and loops",
                "three quarters of the stack size, which `ulimit -s` sets");
  return fitting;
}

// A GPU interleaves its threads' arrays, which is faster than the scratch buffer. But it sets that
// much aside for every thread that it could run, and AMD's cannot hold the largest at all.
bool needsScratch(const ir::Kernel& kernel, const Driver& device) {
  constexpr uint64_t kMaxGpuThreadBytes = 32 << 10;
  const uint64_t bytes = ir::privateArrayBytes(kernel);
  if (device.kind != DeviceKind::Cpu) return bytes > kMaxGpuThreadBytes;
  // Across a barrier, PoCL's `cbs` method may let a group's threads share one array.
  if (bytes != 0 && ir::containsBarrier(*kernel.body)) return true;
  const uint32_t threads = kernel.isPixel ? codegen::kPixelBlockThreads : kernel.groupThreads();
  return bytes * threads > device.limits.stackBytes / 16;
}

source::Arithmetic arithmeticFor(const Limits& limits, const Behaviour& behaviour,
                                 bool usesDoubles) {
  if (behaviour.takesPtx) return {.inlinesPtx = true};
  return {.exact = behaviour.keepsDoubles || !usesDoubles ? behaviour.exact : uint8_t{},
          .roundsDivision = limits.roundsDivision && !behaviour.misroundsDivision,
          .hasDoubles = limits.hasDoubles && !behaviour.misroundsDivision,
          .hidesOperands = behaviour.rewritesFloats};
}

}  // namespace

std::string_view extraBuildOptions(const ir::Kernel& kernel, const Driver& driver) {
  return driver.misoptimizesBarriers && ir::containsBarrier(*kernel.body) ? " -cl-opt-disable" : "";
}

source::Options optionsFor(const ir::Kernel& kernel, const Driver& driver) {
  const bool usesDoubles = ir::contains(*kernel.body, ir::usesDoubles);
  if (usesDoubles && !driver.limits.hasDoubles) {
    fail(ErrorKind::NotSupported,
         "the kernel uses doubles, and this OpenCL device has none (cl_khr_fp64)");
  }
  return {.arithmetic = arithmeticFor(driver.limits, driver.behaviour, usesDoubles),
          .bufferOffsets = true,
          .avoidsCpuDriverFaults = driver.kind == DeviceKind::Cpu,
          .omitsFences = driver.behaviour.cutsLoopsShort,
          .usesScratch = needsScratch(kernel, driver),
          .maxGroupThreads = maxThreadsFor(kernel, driver)};
}

// The specification counts on 8 bytes for each parameter, and drivers hold kernels to that.
bool hasRoomForParameters(const source::Source& source, const Limits& limits) {
  return source.parameters.size() * 8 <= limits.parameterBytes;
}

void requireFit(const source::Source& source, const Limits& limits) {
  requireWithin(parameterBytesOf(source), limits.parameterBytes, "bytes of parameters",
                "CL_DEVICE_MAX_PARAMETER_SIZE");
  requireWithin(source.localBytes, limits.localBytes, "bytes of local memory",
                "CL_DEVICE_LOCAL_MEM_SIZE");
  requireWithin(source.constantBytes, limits.constantBytes, "bytes of immediate constants",
                "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE");
}

}  // namespace ilium::compiler::opencl
