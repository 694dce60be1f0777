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
  return isRow(dimensions) ? SlotForm::Row : SlotForm::Image;
}

}  // namespace

const BufferDeclaration& bufferOf(const Program& program, const Slot& slot) {
  const Declarations& declared = program.declarations;
  return (slot.kind == SlotKind::Uav ? declared.uavs : declared.srvs).at(slot.number);
}

uint32_t threadLdsBytes(const Program& program, uint32_t groupThreads) {
  const Declarations& declared = program.declarations;
  if (declared.ldsWordsPerThread == 0) return 0;
  bool isOverlaid = false, isOwned = false;
  forEachInstruction(program, [&](const Instruction& instruction) {
    if (infoOf(instruction.opcode).space != Space::ThreadLds) return;
    const LdsSharing sharing = instruction.suffixes.ldsSharing.value_or(declared.ldsSharing);
    (sharing == LdsSharing::Absolute ? isOverlaid : isOwned) = true;
  });
  const uint32_t owners =
      isOverlaid && !isOwned ? std::min(groupThreads, kWavefrontSize) : groupThreads;
  return owners * declared.ldsWordsPerThread * 4;
}

KernelFacts factsOf(const Program& program) {
  KernelFacts facts;
  std::set<uint32_t> temporaries;
  forEachInstruction(program, [&](const Instruction& instruction) {
    ++facts.instructions;
    const OpcodeInfo& info = infoOf(instruction.opcode);
    facts.usesDoubles |= usesType(info, Type::Double);
    facts.uses64BitIntegers |= usesType(info, Type::Int64);
    const auto& destination = instruction.destination;
    if (destination && destination->reg.file == RegisterFile::Temp) {
      temporaries.insert(destination->reg.number);
    }
  });
  facts.temporaries = temporaries.size();
  const Declarations& declared = program.declarations;
  for (const auto& [id, elements] : declared.indexedTemps) facts.indexedElements += elements;
  for (const auto& [id, lds] : declared.lds) facts.ldsBytes += lds.bytes;
  const auto [x, y, z] = declared.largestGroup();
  facts.ldsBytes += threadLdsBytes(program, x * y * z);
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
