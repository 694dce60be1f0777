// Adds the values of single instructions to a DataFlow. data_flow.cpp follows the control flow.
#pragma once

#include <map>
#include <tuple>
#include <unordered_map>

#include "il/data_flow.h"

namespace ilium::il {

class FlowBuilder {
 public:
  static constexpr ValueId kUnset = UINT32_MAX;

  FlowBuilder(const Program& program, const Interface& interface, DataFlow& flow);

  /// The present value of each component of every o# and r# that the kernel writes.
  std::vector<ValueId> variables;
  unsigned loopDepth = 0;

  /// The position of its x in `variables`.
  std::optional<size_t> variableOf(RegisterFile file, uint32_t number) const;

  /// For a control instruction, only its decision.
  void add(const Instruction& instruction);

  /// Either may be kUnset, which is a register's initial zero.
  ValueId merge(ValueId first, ValueId second);
  ValueId startLoopMerge(ValueId initial);
  void addMerged(ValueId merge, ValueId value);

  /// Ends the thread.
  void storeOutputs();

 private:
  using Components = std::array<ValueId, 4>;
  using Uses = std::vector<Use>;
  /// A slot, or else a pool; neither for the kernel's own constants.
  struct Memory {
    std::optional<uint32_t> slot;
    std::optional<ValueId> pool;
  };

  ValueId append(FlowValue value);
  ValueId literal(uint32_t bits);
  ValueId pool(unsigned kind, uint32_t number, unsigned component);
  std::optional<uint32_t> slotOf(SlotKind kind, uint32_t number = 0) const;

  Memory memoryOf(const Register& reg, unsigned component);
  Memory memoryOfInstruction();
  Uses addressOf(const Register& reg);
  Uses addressOfInstruction();
  ValueId load(const Memory& memory, Uses address, unsigned component, const Register* reg);
  void store(const Memory& memory, Uses address, Use data, unsigned component, const Register* reg);

  ValueId read(const Register& reg, unsigned component);
  ValueId select(const Source& source, unsigned component);
  Use operand(unsigned position, unsigned component, Role role = Role::Value);
  Uses operandsFor(unsigned component);

  ValueId result(Uses operands, unsigned component);
  ValueId atomic();
  ValueId compute(unsigned component);
  void storeSources();
  void write(const Destination& destination);

  const Program& program_;
  const Interface& interface_;
  DataFlow& flow_;
  std::vector<uint32_t> temporaries_;  ///< By number: the position in `variables`, or kUnset.
  std::unordered_map<uint32_t, ValueId> literals_;
  std::map<std::tuple<unsigned, uint32_t, unsigned>, ValueId> pools_;
  const Instruction* instruction_ = nullptr;
  const OpcodeInfo* info_ = nullptr;
};

}  // namespace ilium::il
