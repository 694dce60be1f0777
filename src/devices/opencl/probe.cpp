#include "devices/opencl/probe.h"

#include "codegen/source/source.h"
#include "support/log.h"

namespace ilium::devices::opencl {
namespace {

// Its operands come from memory, so that the compiler cannot work anything out beforehand. The
// faults have the bits of Arithmetic::exact, and two more.
constexpr const char* kText = R"(
#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define CHECK(kind, result, bits) if (as_uint(result) != (bits)) faults |= 1 << (kind)
__kernel void probe(__global uint* words) {
  const float tiny = as_float(words[0]), least = as_float(words[1]), next = as_float(words[2]);
  const float one = as_float(words[3]), large = as_float(words[4]), zero = as_float(words[5]);
  const float minus_zero = as_float(words[6]), signalling = as_float(words[7]);
  const float small = as_float(words[8]);
  uint faults = 0;
  CHECK(0, tiny + tiny, 0u);
  CHECK(0, least - next, 0x80000000u);
  CHECK(0, tiny * large, 0u);
  CHECK(0, least * small, 0u);
  CHECK(1, fma(tiny, large, zero), 0u);
  CHECK(1, fma(least, small, zero), 0u);
  CHECK(2, tiny / small, 0u);
  CHECK(2, least / large, 0u);
  CHECK(2, sqrt(tiny), 0u);
  CHECK(3, (uint)(tiny == zero), 1u);
  CHECK(3, (uint)(zero < tiny), 0u);
  CHECK(4, tiny < one ? tiny : one, 0x00400000u);
  CHECK(5, fmin(zero, minus_zero), 0x80000000u);
  CHECK(5, fmin(as_float(words[11]), zero), 0x80000000u);
  CHECK(5, fmax(zero, minus_zero), 0u);
  CHECK(5, fmax(as_float(words[11]), zero), 0u);
  CHECK(5, fmin(signalling, one), 0x3F800000u);
  CHECK(5, fmin(large, signalling), 0x4E800000u);
  CHECK(5, fmax(signalling, one), 0x3F800000u);
  CHECK(5, fmax(large, signalling), 0x4E800000u);
  CHECK(5, fmin(tiny, large), 0u);
  CHECK(5, fmax(tiny, minus_zero), 0u);

  const float infinite = as_float(words[12]);
  CHECK(6, (uint)isnan(infinite * 0.0f), 1u);
  CHECK(6, (uint)isnan(infinite - infinite), 1u);
  CHECK(6, (uint)isnan(0.0f / zero), 1u);
  CHECK(6, minus_zero + 0.0f, 0u);
  CHECK(6, fma(minus_zero, one, 0.0f), 0u);
  CHECK(6, (one + 0x1p24f) - 0x1p24f, 0u);

  uint count = 0;
  for (uint state = words[13]; state != words[14] && count <= words[15]; ++count) {
    state = state * 5 + 1;
  }
  CHECK(7, count, words[15]);
  words[9] = faults;

#ifdef cl_khr_fp64
  const double denormal = as_double((ulong)words[0]);
  words[10] = as_ulong(denormal + denormal) != 0x00800000ul;
#endif
})";

struct Words {
  uint32_t operands[9] = {0x00400000, 0x00800000, 0x00C00000, 0x3F800000, 0x4E800000,
                          0,          0x80000000, 0x7F800001, 0x3E800000};
  uint32_t floatFaults = ~0U, doubleFaults = ~0U;
  uint32_t secondMinusZero = 0x80000000;  ///< So that the compiler sees two different calls.
  uint32_t infinite = 0x7F800000;
  uint32_t firstState = 1, lastState = 1, iterations = 0;
};

constexpr uint32_t kRewritesFloats = 1 << 6, kCutsLoopsShort = 1 << 7;

/// Mesa's llvmpipe leaves a loop after 65,535.
constexpr uint32_t kLongLoopIterations = 70'000;

}  // namespace

Behaviour probe(Session& session) {
  constexpr std::string_view kAction = "run a trial kernel";
  const Api& api = session.api();
  const std::string options = codegen::source::buildOptionsFor(
      {.exact = codegen::source::kAllFlushing, .roundsDivision = session.limits().roundsDivision});
  const Owned<cl_kernel> kernel = session.build(kText, options, "probe");
  Words words;
  if (session.candidate().kind != DeviceKind::Simulator) {  // One would take too long.
    for (; words.iterations < kLongLoopIterations; ++words.iterations) {
      words.lastState = words.lastState * 5 + 1;
    }
  }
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
  log(LogLevel::Info, "{}: the probe found faults {:#x} in floats and {:#x} in doubles",
      session.candidate().info.description, words.floatFaults, words.doubleFaults);
  const unsigned exact =
      ~words.floatFaults & (codegen::source::kAllFlushing | codegen::source::kMinAndMax);
  // A CPU has one switch for floats and doubles, so it always flushes in software.
  const bool isHonoured =
      session.candidate().isGpu() && (exact & codegen::source::kSumsAndProducts) != 0;
  return {.exact = static_cast<uint8_t>(isHonoured ? exact : 0),
          .keepsDoubles = words.doubleFaults == 0,
          .rewritesFloats = (words.floatFaults & kRewritesFloats) != 0,
          .cutsLoopsShort = (words.floatFaults & kCutsLoopsShort) != 0};
}

}  // namespace ilium::devices::opencl
