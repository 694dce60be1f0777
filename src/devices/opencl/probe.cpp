#include "devices/opencl/probe.h"

#include "codegen/source/source.h"
#include "support/log.h"

namespace ilium::devices::opencl {
namespace {

// Its operands come from memory, so that the compiler cannot work anything out beforehand. Each
// result has a bit for every check that failed.
constexpr const char* kText = R"(
#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define CHECK(result, bits) faults = faults << 1 | (as_uint(result) != (bits))
__kernel void trial(__global uint* words) {
  const float tiny = as_float(words[0]), least = as_float(words[1]), next = as_float(words[2]);
  const float one = as_float(words[3]), large = as_float(words[4]), zero = as_float(words[5]);
  const float minus_zero = as_float(words[6]), signalling = as_float(words[7]);
  const float small = as_float(words[8]);
  uint faults = 0;
  CHECK(tiny + tiny, 0u);
  CHECK(least - next, 0x80000000u);
  CHECK(tiny * large, 0u);
  CHECK(least * small, 0u);
  CHECK(fma(tiny, large, zero), 0u);
  CHECK(fma(least, small, zero), 0u);
  CHECK(tiny / small, 0u);
  CHECK(least / large, 0u);
  CHECK(sqrt(tiny), 0u);
  CHECK((uint)(tiny == zero), 1u);
  CHECK((uint)(zero < tiny), 0u);
  CHECK(tiny < one ? tiny : one, 0x00400000u);
  words[9] = faults;

  faults = 0;
  CHECK(fmin(zero, minus_zero), 0x80000000u);
  CHECK(fmin(as_float(words[12]), zero), 0x80000000u);
  CHECK(fmax(zero, minus_zero), 0u);
  CHECK(fmax(as_float(words[12]), zero), 0u);
  CHECK(fmin(signalling, one), 0x3F800000u);
  CHECK(fmin(large, signalling), 0x4E800000u);
  CHECK(fmax(signalling, one), 0x3F800000u);
  CHECK(fmax(large, signalling), 0x4E800000u);
  CHECK(fmin(tiny, large), 0u);
  CHECK(fmax(tiny, minus_zero), 0u);
  words[10] = faults;

#ifdef cl_khr_fp64
  const double denormal = as_double((ulong)words[0]);
  words[11] = as_ulong(denormal + denormal) != 0x00800000ul;
#endif
})";

struct Words {
  uint32_t operands[9] = {0x00400000, 0x00800000, 0x00C00000, 0x3F800000, 0x4E800000,
                          0,          0x80000000, 0x7F800001, 0x3E800000};
  uint32_t floatFaults = ~0U, minMaxFaults = ~0U, doubleFaults = ~0U;
  uint32_t secondMinusZero = 0x80000000;  ///< So that the compiler sees two different calls.
};

}  // namespace

FlushingTrial tryFlushing(Session& session) {
  constexpr std::string_view kAction = "run a trial kernel";
  const Api& api = session.api();
  const std::string options = codegen::source::buildOptionsFor(
      {.flushesDenormals = true, .roundsDivision = session.limits().roundsDivision});
  const Owned<cl_kernel> kernel = session.build(kText, options, "trial");
  Words words;
  const auto memory = session.allocate(sizeof(words));
  cl_mem buffer = session.bufferOf(*memory);
  const QueueLease queue(session);
  const size_t one = 1;
  check(api.clSetKernelArg(kernel.get(), 0, sizeof(cl_mem), static_cast<const void*>(&buffer)),
        kAction);
  check(api.clEnqueueWriteBuffer(queue.get(), buffer, CL_TRUE, 0, sizeof(words), &words, 0, nullptr,
                                 nullptr),
        kAction);
  check(api.clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &one, &one, 0, nullptr,
                                   nullptr),
        kAction);
  check(api.clEnqueueReadBuffer(queue.get(), buffer, CL_TRUE, 0, sizeof(words), &words, 0, nullptr,
                                nullptr),
        kAction);
  log(LogLevel::Info,
      "{}: faults in flushing floats {:#x}, in fmin and fmax {:#x}, in keeping doubles {:#x}",
      session.candidate().info.description, words.floatFaults, words.minMaxFaults,
      words.doubleFaults);
  return {words.floatFaults == 0, words.doubleFaults == 0, words.minMaxFaults == 0};
}

}  // namespace ilium::devices::opencl
