#include "devices/reference/effects.h"

namespace ilium::devices::reference {

Jump jumpOf(il::Opcode opcode) {
  using enum il::Opcode;
  switch (opcode) {
    case Break:
    case BreakZ:
    case BreakNz:
    case BreakC: return Jump::Break;
    case Continue:
    case ContinueZ:
    case ContinueNz:
    case ContinueC: return Jump::Continue;
    case Ret:
    case RetZ:
    case RetNz: return Jump::Return;
    case DiscardZ:
    case DiscardNz:
    case Kill: return Jump::Discard;
    default: return Jump::None;
  }
}

bool isTarget(BlockKind kind, Jump jump) {
  switch (jump) {
    case Jump::Break: return kind == BlockKind::Loop || kind == BlockKind::Switch;
    case Jump::Continue: return kind == BlockKind::Loop;
    case Jump::Return: return kind == BlockKind::Function;
    default: return false;
  }
}

const Effects& EffectTable::of(Span span) {
  if (const auto found = known_.find(span.end); found != known_.end()) return found->second;
  Effects effects;
  const bool isBody = code_.step(span.end).instruction == nullptr;
  int loops = 0;
  int switches = 0;
  for (uint32_t index = span.begin; index < span.end; ++index) {
    const Step& step = code_.step(index);
    const il::Opcode opcode = step.instruction->opcode;
    if (opcode == il::Opcode::WhileLoop) ++loops;
    if (opcode == il::Opcode::EndLoop) --loops;
    if (opcode == il::Opcode::Switch) ++switches;
    if (opcode == il::Opcode::EndSwitch) --switches;
    const Jump jump = jumpOf(opcode);
    effects.leavesEarly |= (jump == Jump::Break && loops + switches == 0) ||
                           (jump == Jump::Continue && loops == 0) ||
                           (jump == Jump::Return && !isBody);
    effects.discards |= jump == Jump::Discard;
    addWrites(step, effects);
    if (!il::isCall(opcode)) continue;
    const Effects& callee = of(code_.function(step.instruction->label));
    for (const auto& [place, components] : callee.registers) effects.registers[place] |= components;
    effects.regions.insert(callee.regions.begin(), callee.regions.end());
    effects.discards |= callee.discards;
  }
  return known_[span.end] = std::move(effects);
}

void EffectTable::addWrites(const Step& step, Effects& effects) {
  if (step.info->access == il::Access::Store || step.info->access == il::Access::Update) {
    const uint32_t id = step.instruction->suffixes.id;
    if (step.info->space == il::Space::Uav && code_.program().declarations.isPrivateUav(id)) {
      const Span uav = code_.privateUav(id);
      for (uint32_t n = uav.begin; n < uav.end; ++n) effects.registers[n] = kAllComponents;
    } else {
      effects.regions.insert(&regions_.of(step));
    }
  }
  const auto& destination = step.instruction->destination;
  if (!destination) return;
  Components components = 0;
  for (unsigned k = 0; k < 4; ++k) {
    if (destination->mask[k] != il::ComponentWrite::Keep) components |= 1U << k;
  }
  if (components == 0) return;
  const uint32_t number = destination->reg.number;
  switch (destination->reg.file) {
    case il::RegisterFile::Temp: effects.registers[code_.temp(number)] |= components; break;
    case il::RegisterFile::Output: effects.registers[number] |= components; break;
    case il::RegisterFile::Indexed: {
      const Span array = code_.indexedTemp(number);
      for (uint32_t n = array.begin; n < array.end; ++n) effects.registers[n] |= components;
      break;
    }
    case il::RegisterFile::Global:
      effects.regions.insert(&regions_.slot(il::SlotKind::Global));
      break;
    case il::RegisterFile::Shared:
      effects.regions.insert(&regions_.slot(il::SlotKind::SharedRegisters));
      break;
    default: break;
  }
}

}  // namespace ilium::devices::reference
