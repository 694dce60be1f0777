#include "il/interface.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>

#include "il/opcodes.h"

namespace ilium::il {
namespace {

std::set<uint32_t> calledFunctions(const Program& program) {
  std::set<uint32_t> called;
  for (std::vector<const Body*> pending = {&program.main}; !pending.empty();) {
    const Body& body = *pending.back();
    pending.pop_back();
    for (const Instruction& instruction : body) {
      if (isCall(instruction.opcode) && called.insert(instruction.label).second) {
        pending.push_back(&program.functions.at(instruction.label));
      }
    }
  }
  return called;
}

class InterfaceBuilder {
 public:
  InterfaceBuilder(const Declarations& declared, bool isStored)
      : declared_(declared), isStored_(isStored) {
    for (const auto& entry : declared.resources) slot(SlotKind::Input, entry.first);
    for (uint32_t bits = declared.outputs; bits != 0; bits &= bits - 1) {
      slot(SlotKind::Output, std::countr_zero(bits));
    }
    for (const auto& entry : declared.constantBuffers) slot(SlotKind::Constant, entry.first);
    for (const auto& entry : declared.uavs) slot(SlotKind::Uav, entry.first);
    for (const auto& entry : declared.srvs) slot(SlotKind::Srv, entry.first);
  }

  /// A body that never runs gets its slots, but needs none of them bound.
  void add(const Body& body, bool runs) {
    runs_ = runs;
    for (const Instruction& instruction : body) {
      if (instruction.destination) addRegister(instruction.destination->reg, Access::Store);
      for (const Source& source : instruction.sources) addRegister(source.reg, Access::Load);
      addMemory(instruction);
    }
  }

  Interface finish() {
    for (const auto& entry : slots_) interface_.slots.push_back(entry.second);
    return std::move(interface_);
  }

 private:
  Slot& slot(SlotKind kind, uint32_t number) {
    return slots_.try_emplace({kind, number}, Slot{kind, number}).first->second;
  }

  void use(SlotKind kind, uint32_t number, Access access) {
    if (kind == SlotKind::Uav && declared_.isPrivateUav(number)) return;
    Slot& used = slot(kind, number);
    used.isOptional &= !runs_;
    used.read |= runs_ && access != Access::Store;
    used.written |= runs_ && (access == Access::Store || access == Access::Update);
  }

  void addRegister(const Register& reg, Access access) {
    switch (reg.file) {
      case RegisterFile::Constant: return use(SlotKind::Constant, reg.number, access);
      case RegisterFile::Global: return use(SlotKind::Global, 0, access);
      case RegisterFile::Output:
        // A read gives what the thread has written, not what the memory holds.
        if (access == Access::Store) use(SlotKind::Output, reg.number, access);
        return;
      case RegisterFile::Shared: return use(SlotKind::SharedRegisters, 0, Access::Update);
      default: return;
    }
  }

  void addMemory(const Instruction& instruction) {
    const OpcodeInfo& info = infoOf(instruction.opcode);
    const Suffixes& suffixes = instruction.suffixes;
    if (runs_ && (info.requiredSuffixes & kSampler) != 0)
      interface_.samplers |= 1U << suffixes.sampler;
    switch (info.space) {
      case Space::Resource:
        return use(suffixes.uav ? SlotKind::Uav : SlotKind::Input, suffixes.id, info.access);
      case Space::Uav: return use(SlotKind::Uav, suffixes.id, info.access);
      case Space::Srv: return use(SlotKind::Srv, suffixes.id, info.access);
      case Space::Gds: return use(SlotKind::Gds, 0, info.access);
      case Space::AppendCounter: return use(SlotKind::AppendCounters, 0, info.access);
      case Space::SharedRegisters:
        // The first release asked for no cb0 here. Zeros are an empty range of registers.
        if (Slot& range = slot(SlotKind::Constant, 0); runs_ && !range.read) {
          range.read = true;
          range.isOptional = isStored_;
        }
        return use(SlotKind::SharedRegisters, 0, Access::Update);
      default: return;
    }
  }

  const Declarations& declared_;
  bool isStored_;
  std::map<std::pair<SlotKind, uint32_t>, Slot> slots_;
  Interface interface_;
  bool runs_ = true;
};

}  // namespace

std::string Slot::name() const {
  switch (kind) {
    case SlotKind::Input: return fmt::format("i{}", number);
    case SlotKind::Output: return fmt::format("o{}", number);
    case SlotKind::Constant: return fmt::format("cb{}", number);
    case SlotKind::Global: return "g[]";
    case SlotKind::Uav: return fmt::format("uav{}", number);
    case SlotKind::Srv: return fmt::format("srv{}", number);
    case SlotKind::Gds: return "gds";
    case SlotKind::AppendCounters: return "counters";
    case SlotKind::SharedRegisters: return "sr";
  }
  return {};
}

std::optional<size_t> Interface::find(SlotKind kind, uint32_t number) const {
  auto keyOf = [](const Slot& slot) { return std::pair(slot.kind, slot.number); };
  const auto found = std::ranges::lower_bound(slots, std::pair(kind, number), {}, keyOf);
  if (found == slots.end() || keyOf(*found) != std::pair(kind, number)) return std::nullopt;
  return found - slots.begin();
}

Interface interfaceOf(const Program& program) {
  InterfaceBuilder builder(program.declarations, program.isStored);
  builder.add(program.main, true);
  const std::set<uint32_t> called = calledFunctions(program);
  for (const auto& [label, body] : program.functions) builder.add(body, called.contains(label));
  return builder.finish();
}

}  // namespace ilium::il
