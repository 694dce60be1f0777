#include "runtime/output_coverage.h"

#include <map>

#include "il/limits.h"
#include "il/opcodes.h"

namespace ilium::runtime {
namespace {

using il::Opcode;

struct Summary {
  uint32_t components = 0;  ///< Four bits for each output: those written before any way out.
  bool mayDiscard = false;
};

uint32_t componentsWritten(const il::Instruction& instruction) {
  const auto& destination = instruction.destination;
  if (!destination || destination->reg.file != il::RegisterFile::Output ||
      instruction.opcode == Opcode::Cmov) {
    return 0;
  }
  uint32_t components = 0;
  for (unsigned component = 0; component < 4; ++component) {
    if (destination->mask[component] != il::ComponentWrite::Keep) components |= 1U << component;
  }
  return (components & il::infoOf(instruction.opcode).result.components)
         << 4 * destination->reg.number;
}

class Coverage {
 public:
  explicit Coverage(const il::Program& program) : program_(program) {}

  Summary summarize(const il::Body& body) {
    Summary summary;
    unsigned depth = 0;
    bool mayHaveReturned = false;
    for (const il::Instruction& instruction : body) {
      const Opcode opcode = instruction.opcode;
      const bool certain = depth == 0 && !mayHaveReturned;
      if (certain) summary.components |= componentsWritten(instruction);
      if (il::isCall(opcode)) {
        const Summary callee = ofFunction(instruction.label);
        summary.mayDiscard |= callee.mayDiscard;
        if (certain && opcode == Opcode::Call) summary.components |= callee.components;
      }
      if (il::blockEffect(opcode) == il::BlockEffect::Opens) ++depth;
      if (il::blockEffect(opcode) == il::BlockEffect::Closes) --depth;
      mayHaveReturned |= opcode == Opcode::Ret || opcode == Opcode::RetZ || opcode == Opcode::RetNz;
      summary.mayDiscard |=
          opcode == Opcode::DiscardZ || opcode == Opcode::DiscardNz || opcode == Opcode::Kill;
    }
    return summary;
  }

 private:
  Summary ofFunction(uint32_t label) {
    if (const auto known = functions_.find(label); known != functions_.end()) return known->second;
    const Summary summary = summarize(program_.functions.at(label));
    return functions_[label] = summary;
  }

  const il::Program& program_;
  std::map<uint32_t, Summary> functions_;
};

}  // namespace

uint32_t alwaysWrittenOutputs(const il::Program& program) {
  if (program.kind != il::KernelKind::Pixel) return 0;
  const Summary summary = Coverage(program).summarize(program.main);
  uint32_t outputs = 0;
  for (unsigned output = 0; output < il::kMaxOutputs && !summary.mayDiscard; ++output) {
    if ((summary.components >> 4 * output & 0xF) == 0xF) outputs |= 1U << output;
  }
  return outputs;
}

}  // namespace ilium::runtime
