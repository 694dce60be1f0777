// Adds the values of single instructions to a DataFlow. data_flow.cpp follows the control flow.
#pragma once

#include <unordered_map>

#include "il/scratch_accesses.h"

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

  /// Around code that some paths skip.
  void openScope() { scopes_.emplace_back(); }
  void closeScope();

  /// Ends the thread.
  void storeOutputs();
  void linkScratch() { linkLoadsToStores(program_, scratch_, flow_); }

 private:
  using Components = std::array<ValueId, 4>;
  using Uses = std::vector<Use>;
  /// GDS has both a slot and an area. There is neither for the kernel's own constants.
  struct Memory {
    std::optional<uint32_t> slot;
    std::optional<ScratchArea> area;
    uint32_t stride = 1;
  };

  ValueId append(FlowValue value);
  ValueId literal(uint32_t bits);
  std::optional<uint32_t> slotOf(SlotKind kind, uint32_t number = 0) const;

  Memory memoryOf(const Register& reg, unsigned component);
  Memory memoryOfInstruction();
  Uses addressOf(const Register& reg);
  Uses addressOfInstruction();
  void noteScratch(const Memory& memory, ValueId access);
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
  ScratchAccesses scratch_;
  /// The stores in each open scope, as positions in `scratch_`.
  std::vector<std::vector<std::pair<ScratchArea, size_t>>> scopes_;
  const Instruction* instruction_ = nullptr;
  const OpcodeInfo* info_ = nullptr;
};

}  // namespace ilium::il
