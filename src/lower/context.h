#pragma once

#include <map>
#include <set>

#include "il/interface.h"
#include "il/opcodes.h"
#include "il/program.h"
#include "lower/image.h"
#include "lower/linear_memory.h"
#include "lower/variables.h"

namespace ilium::lower {

/// What every part of the lowering works with: the program, the builder and the kernel's memory.
class Context {
 public:
  Context(const il::Program& program, const il::Specialization& specialization);

  uint16_t slotOf(il::SlotKind kind, uint32_t number = 0) const;
  LinearMemory memoryOf(il::SlotKind kind, uint32_t number = 0);
  Image imageOf(il::SlotKind kind, uint32_t number);
  /// Memory that the kernel itself provides, made when `buffer.name` is first asked for.
  LinearMemory ownMemory(ir::Buffer buffer);
  bool hasOwnMemory(const std::string& name) const { return ownBuffers_.contains(name); }

  const il::Program& program;
  const il::Declarations& declarations;
  const il::Specialization& specialization;
  const il::Interface interface;
  Builder build;
  Variables variables;
  const uint32_t threadLdsBytes;
  /// Whether groups can signal one another, so that a barrier must also publish their writes.
  bool hasGlobalAtomics = false;
  /// The x# that are indexed at run time. The rest are plain variables.
  std::set<uint32_t> arraysInMemory;
  /// The elements of constant buffers that come as arguments, by slot and index.
  std::set<std::pair<uint16_t, uint32_t>> inlinedConstants;

 private:
  std::map<std::string, uint16_t> ownBuffers_;
};

/// An instruction with its sources read and modified.
struct Operation {
  const il::Instruction& instruction;
  const il::OpcodeInfo& info;
  unsigned wanted = 0;  ///< The components that the destination takes from the result.
  std::array<Components, 4> sources = {};

  il::Opcode opcode() const { return instruction.opcode; }
  const il::Suffixes& suffixes() const { return instruction.suffixes; }

  /// `compute(a, b, c, e)` in each wanted component.
  template <typename Compute>
  Components eachComponent(const Compute& compute) const {
    return forComponents(wanted, [&](unsigned component) {
      return compute(sources[0][component], sources[1][component], sources[2][component],
                     sources[3][component]);
    });
  }

  /// A source as one value: the pair of a 64-bit operand, or else component x.
  Value scalar(Builder& build, unsigned source) const {
    const il::Type type = info.sources[source].type;
    const Components& components = sources[source];
    const bool isPair = type == il::Type::Double || type == il::Type::Int64;
    return isPair ? build(Op::Pack, components[0], components[1]) : components[0];
  }

  /// For an opcode that a family's switch does not know.
  [[noreturn]] void unhandled() const;
};

}  // namespace ilium::lower
