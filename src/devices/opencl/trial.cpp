#include "devices/opencl/trial.h"

#include <cstring>

#include "devices/opencl/built_kernel.h"
#include "devices/opencl/opencl_stream.h"
#include "devices/reference/comparison.h"
#include "il/parser.h"

namespace ilium::devices::opencl {
namespace {

/// Each thread takes one pair of these: both zeros, a denormal, the least and the largest normal
/// floats, infinities, a NaN, the edges of the integers, and values that need rounding.
constexpr uint32_t kTrialOperands[] = {
    0,          0x80000000, 0x00400001, 0x00800000, 0x7F7FFFFF, 0x7F800000, 0xFF800000, 0xFFFFFFFF,
    0x4F000000, 0xCF32D05E, 0x3F800000, 0xBFC00000, 0x40490FDB, 0x3EAAAAAB, 0x4B800001, 0x0000001F};
constexpr uint32_t kOperandCount = std::size(kTrialOperands);
constexpr uint32_t kTrialThreads = kOperandCount * kOperandCount, kTrialGroupThreads = 64;

/// Each computes r0.x from the operands r1.x and r2.x. r3.x is the thread's address in LDS.
constexpr std::string_view kTrialSteps[] = {
    "add r0.x, r1.x, r2.x",
    "add r0.x, r1.x, l0.x",
    "sub r0.x, r1.x, r1.x",
    "add r4.x, r1.x, r2.x sub r0.x, r4.x, r1.x",
    "mul r0.x, r1.x, r2.x",
    "mul r0.x, r1.x, l0.z",
    "mul_ieee r0.x, r1.x, l0.x",
    "mad_ieee r0.x, r1.x, r2.x, l0.z",
    "fma r0.x, r1.x, r2.x, l0.z",
    "div r0.x, r1.x, r2.x",
    "div_zeroop(infinity) r0.x, l0.x, r2.x",
    "div r0.x, r1.x, l0.w",
    "sqrt_vec r0.x, r1.x",
    "min r0.x, r1.x, r2.x",
    "max r0.x, r1.x, l0.x",
    "mov_sat r0.x, r1.x",
    "lt r0.x, r1.x, r2.x",
    "ge r0.x, r1.x, r2.x",
    "ne r0.x, r1.x, r1.x",
    "cmov_logical r0.x, r2.x, r1.x, l0.y",
    "flr r0.x, r1.x",
    "round_nearest r0.x, r1.x",
    "ftoi r0.x, r1.x",
    "ftou r0.x, r1.x",
    "itof r0.x, r1.x",
    "utof r0.x, r1.x",
    "udiv r0.x, r1.x, r2.x",
    "imul_high r0.x, r1.x, r2.x",
    "ishr r0.x, r1.x, r2.x",
    "iborrow r0.x, r1.x, r2.x",
    "bitalign r0.x, r1.x, r2.x, r2.x",
    "ffb_hi r0.x, r1.x",
    ("mov r0.x, r1.x iand r4.x, r2.x, l1.x whileloop break_logicalz r4.x "
     "imad r0.x, r0.x, r4.x, r2.x ushr r4.x, r4.x, l1.y endloop"),
    "lds_store_id(0) r3.x, r1.x fence_threads_lds ixor r4.x, r3.x, l1.z lds_load_id(0) r0.x, r4.x",
    "fence_threads_lds lds_add_id(0) l0.x, r2.x fence_threads_lds lds_load_id(0) r0.x, l0.x",
};
constexpr size_t kStepCount = std::size(kTrialSteps);

/// uav0 holds the operands, and then a row of results for each step.
constexpr size_t kTrialBytes = (kOperandCount + kStepCount * kTrialThreads) * 4;

std::string trialText() {
  std::string text =
      fmt::format(R"(il_cs_2_0
dcl_num_thread_per_group {0}
dcl_raw_uav_id(0)
dcl_lds_id(0) {1}
dcl_literal l0, 0.0, 1.0, -2.0, 3.0
dcl_literal l1, 15, 1, {2}, 4
dcl_literal l2, {3}, {4}, {5}, 0
umod r1.x, vAbsTidFlat.x, l2.x imul r1.x, r1.x, l1.w uav_raw_load_id(0) r1.x, r1.x
udiv r2.x, vAbsTidFlat.x, l2.x imul r2.x, r2.x, l1.w uav_raw_load_id(0) r2.x, r2.x
imul r3.x, vTidInGrpFlat.x, l1.w
imad r5.x, vAbsTidFlat.x, l1.w, l2.y
)",
                  kTrialGroupThreads, kTrialGroupThreads * 4, kTrialGroupThreads * 4 - 4,
                  kOperandCount, kOperandCount * 4, kTrialThreads * 4);
  for (const std::string_view step : kTrialSteps) {
    text += fmt::format("{} uav_raw_store_id(0) mem.x, r5.x, r0.x iadd r5.x, r5.x, l2.z\n", step);
  }
  return text + "end\n";
}

std::shared_ptr<Memory> trialMemory() {
  auto memory = allocateHostMemory(kTrialBytes);
  std::memcpy(memory->host(), kTrialOperands, sizeof(kTrialOperands));
  return memory;
}

Launch trialLaunch(std::shared_ptr<Memory> memory) {
  constexpr uint32_t kWords = kTrialBytes / 4;
  return {.bindings = {{.bytes = kTrialBytes,
                        .width = kWords,
                        .height = 1,
                        .pitch = kWords,
                        .memory = std::move(memory)}},
          .size = {kTrialThreads / kTrialGroupThreads, 1, 1}};
}

void finish(Stream& stream, Ticket ticket) {
  stream.flush();
  stream.wait(ticket, kForever);
  if (const auto failure = stream.takeFailure(ticket)) throw Error(*failure);
}

std::optional<std::string> firstDifference(const std::shared_ptr<Session>& session,
                                           const Behaviour& behaviour) {
  const auto program = std::make_shared<il::Program>(il::parse(trialText(), "the trial kernel"));
  const il::Specialization specialization{
      .slots = {{.format = il::Format::of(il::Encoding::Uint, 32, 1)}},
      .groupSize = {kTrialGroupThreads, 1, 1}};

  const auto found = trialMemory(), buffer = session->allocate(kTrialBytes);
  const auto stream = makeStream(session);
  stream->copy({{found}, {buffer}, kTrialBytes});
  stream->launch(
      std::make_shared<BuiltKernel>(
          session, compiler::compile(*program, specialization, targetOf(*session, behaviour),
                                     compiler::Stage::Text)),
      trialLaunch(buffer));
  finish(*stream, stream->copy({{buffer}, {found}, kTrialBytes}));

  const auto expected = trialMemory();
  const auto marks = std::make_shared<reference::ResultMarks>();
  const auto oracle = makeReferenceDevice({.marks = marks});
  const auto oracleStream = oracle->createStream();
  finish(*oracleStream,
         oracleStream->launch(oracle->compile(program, specialization), trialLaunch(expected)));

  const std::span<const std::byte> right(expected->host(), kTrialBytes);
  const auto comparison =
      reference::compare(right, reference::marksOf(right, *marks), {found->host(), kTrialBytes});
  if (comparison.differing == 0) return std::nullopt;
  const reference::Difference& first = comparison.first[0];
  if (first.word < kOperandCount) return "the trial kernel overwrites its operands";
  const uint64_t result = first.word - kOperandCount, thread = result % kTrialThreads;
  return fmt::format("`{}` of {:#x} and {:#x} gives {:#x}, not {:#x}",
                     kTrialSteps[result / kTrialThreads], kTrialOperands[thread % kOperandCount],
                     kTrialOperands[thread / kOperandCount], first.found, first.expected);
}

}  // namespace

std::optional<std::string> faultInTrial(const std::shared_ptr<Session>& session,
                                        const Behaviour& behaviour) {
  try {
    return firstDifference(session, behaviour);
  } catch (const Error& error) {
    return fmt::format("the trial kernel does not run: {}", error.what());
  }
}

}  // namespace ilium::devices::opencl
