// Runs one instruction in lock step: every thread reads before any writes its destination.
#include "devices/reference/error_bounds.h"
#include "devices/reference/invocation.h"

namespace ilium::devices::reference {
namespace {

struct Result {
  Vector value;
  Components enabled = kAllComponents;
  std::array<Mark, 4> choice;  ///< Of what decided `enabled`.
};

using Results = std::vector<Result>;

Vector compute(Invocation& invocation, const Sources& sources) {
  const il::Instruction& instruction = invocation.instruction();
  switch (invocation.step().info->family) {
    case il::Family::Move: return computeMove(instruction, sources);
    case il::Family::Float:
      return computeFloat(instruction, sources, invocation.run().specialization.math);
    case il::Family::Transcendental: return computeTranscendental(instruction, sources);
    case il::Family::Integer: return computeInteger(instruction, sources);
    case il::Family::Conversion: return computeConversion(instruction, sources);
    case il::Family::Integer64: return computeInteger64(instruction, sources);
    case il::Family::Bits: return computeBits(instruction, sources);
    case il::Family::Double: return computeDouble(instruction, sources);
    case il::Family::Texture: return executeTexture(invocation, sources);
    case il::Family::Memory: return executeMemory(invocation, sources);
    case il::Family::Atomic: return executeAtomic(invocation, sources);
    default: unhandled(instruction.opcode);
  }
}

Result evaluate(Invocation& invocation, const Sources& sources) {
  Result result = {compute(invocation, sources)};
  if (const il::OpcodeInfo& info = *invocation.step().info; info.approximate) {
    result.value =
        withErrorBounds(info, sources, result.value, invocation.run().specialization.math);
  }
  if (invocation.instruction().opcode != il::Opcode::Cmov) return result;
  for (unsigned k = 0; k < 4; ++k) {
    if (invocation.instruction().destination->mask[k] == il::ComponentWrite::Keep) continue;
    const Float condition = toFloat(sources[0][k]);
    if (condition.value == 0) result.enabled &= ~(1U << k);
    result.choice[k] = condition.mark;
  }
  return result;
}

/// Transposes within each four threads. One that took no part supplies nothing that is defined.
void exchangeAmongNeighbors(Results& results, ThreadMask active) {
  const Results fetched = results;
  forEachThread(active, [&](unsigned thread) {
    for (unsigned k = 0; k < 4; ++k) {
      const unsigned neighbor = thread - thread % 4 + k;
      const bool tookPart = (active >> neighbor & 1) != 0;
      results[thread].value[k] = tookPart ? fetched[neighbor].value[thread % 4] : Word{0, kUnknown};
    }
  });
}

void commit(Invocation& invocation, const Result& result) {
  const Step& step = invocation.step();
  const il::Instruction& instruction = *step.instruction;
  if (!instruction.destination) {
    const Components stored =
        step.info->access == il::Access::Store ? step.info->sources[1].components : 0;
    invocation.trace(result.value, stored);
    return;
  }
  Vector value = scaled(result.value, instruction.suffixes, step.info->result.type);
  Components components = step.resultComponents;
  for (unsigned k = 0; k < 4; ++k) {
    const il::ComponentWrite write = instruction.destination->mask[k];
    if (write != il::ComponentWrite::Zero && write != il::ComponentWrite::One) continue;
    value[k] = {write == il::ComponentWrite::One ? kFloatOne : 0};
    components |= 1U << k;
  }
  components &= result.enabled;
  if (step.info->result.shape != il::Shape::StoreMask) {
    invocation.writeDestination(value, components, result.choice);
  }
  invocation.trace(value, components);
}

}  // namespace

void execute(Run& run, Wavefront& wavefront, uint32_t step) {
  Results results(wavefront.threads.size());
  // A store or an atomic may write, through another binding, what a source reads from g[].
  const il::Access access = run.code.step(step).info->access;
  std::vector<Sources> readFirst;
  if (access == il::Access::Store || access == il::Access::Update) {
    readFirst.resize(wavefront.threads.size());
    forEachThread(wavefront.active, [&](unsigned thread) {
      readFirst[thread] = Invocation(run, wavefront, thread, step).readSources();
    });
  }
  forEachThread(wavefront.active, [&](unsigned thread) {
    Invocation invocation(run, wavefront, thread, step);
    results[thread] =
        evaluate(invocation, readFirst.empty() ? invocation.readSources() : readFirst[thread]);
  });
  if (run.code.step(step).instruction->suffixes.neighborExchange) {
    exchangeAmongNeighbors(results, wavefront.active);
  }
  forEachThread(wavefront.active, [&](unsigned thread) {
    Invocation invocation(run, wavefront, thread, step);
    commit(invocation, results[thread]);
  });
}

}  // namespace ilium::devices::reference
