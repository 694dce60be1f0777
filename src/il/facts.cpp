#include "il/facts.h"

#include <set>

#include "il/opcodes.h"

namespace ilium::il {
namespace {

bool usesType(const OpcodeInfo& info, Type type) {
  bool used = info.result.type == type;
  for (const SourceInfo& source : info.sources) used |= source.type == type;
  return used;
}

SlotForm formOf(Dimensions dimensions) {
  using enum Dimensions;
  return dimensions == Buffer || dimensions == OneD || dimensions == OneDArray ? SlotForm::Row
                                                                               : SlotForm::Image;
}

}  // namespace

const BufferDeclaration& bufferOf(const Program& program, const Slot& slot) {
  const Declarations& declared = program.declarations;
  return (slot.kind == SlotKind::Uav ? declared.uavs : declared.srvs).at(slot.number);
}

KernelFacts factsOf(const Program& program) {
  KernelFacts facts;
  std::set<uint32_t> temporaries;
  const auto count = [&](const Body& body) {
    facts.instructions += body.size();
    for (const Instruction& instruction : body) {
      const OpcodeInfo& info = infoOf(instruction.opcode);
      facts.usesDoubles |= usesType(info, Type::Double);
      facts.uses64BitIntegers |= usesType(info, Type::Int64);
      const auto& destination = instruction.destination;
      if (destination && destination->reg.file == RegisterFile::Temp) {
        temporaries.insert(destination->reg.number);
      }
    }
  };
  count(program.main);
  for (const auto& [label, body] : program.functions) count(body);
  facts.temporaries = temporaries.size();
  const Declarations& declared = program.declarations;
  for (const auto& [id, elements] : declared.indexedTemps) facts.indexedElements += elements;
  for (const auto& [id, lds] : declared.lds) facts.ldsBytes += lds.bytes;
  const auto [x, y, z] =
      declared.groupSize.value_or(Extent{declared.maxGroupThreads.value_or(0), 1, 1});
  facts.ldsBytes += size_t{4} * declared.ldsWordsPerThread * x * y * z;
  return facts;
}

SlotForm formOf(const Program& program, const Slot& slot) {
  switch (slot.kind) {
    case SlotKind::Input: return formOf(program.declarations.resources.at(slot.number).dimensions);
    case SlotKind::Output: return SlotForm::Image;
    case SlotKind::Constant:
    case SlotKind::Global: return SlotForm::Memory;
    case SlotKind::Uav:
    case SlotKind::Srv: {
      const BufferDeclaration& buffer = bufferOf(program, slot);
      return buffer.kind == BufferKind::Typed ? formOf(buffer.dimensions) : SlotForm::Memory;
    }
    default: return SlotForm::Internal;
  }
}

}  // namespace ilium::il
