#include "devices/reference/code.h"

namespace ilium::devices::reference {
namespace {

Components resultComponentsOf(const il::Instruction& instruction, const il::OpcodeInfo& info) {
  if (!instruction.destination) return 0;
  unsigned components = 0;
  for (unsigned k = 0; k < 4; ++k) {
    if (instruction.destination->mask[k] == il::ComponentWrite::Result) components |= 1U << k;
  }
  return components & info.result.components;
}

}  // namespace

Components componentsReadOf(const il::Source& source, il::SourceInfo info, unsigned componentWise) {
  unsigned used = info.isComponentWise() ? componentWise : info.components;
  if (source.divideByComponent != 0) used |= 1U << source.divideByComponent;
  unsigned components = 0;
  for (unsigned k = 0; k < 4; ++k) {
    if (hasComponent(used, k)) components |= 1U << static_cast<unsigned>(source.swizzle[k]);
  }
  return components & kAllComponents;
}

Code::Code(std::shared_ptr<const il::Program> program)
    : program_(std::move(program)), interface_(il::interfaceOf(*program_)) {
  for (const auto& [number, elements] : program_->declarations.indexedTemps) {
    indexedTemps_[number] = {registerCount_, registerCount_ + elements};
    registerCount_ += elements;
  }
  for (const auto& [id, uav] : program_->declarations.uavs) {
    if (uav.kind != il::BufferKind::Private) continue;
    privateUavs_[id] = {registerCount_, registerCount_ + (uav.bytes + 15) / 16};
    registerCount_ = privateUavs_[id].end;
  }
  main_ = append(program_->main);
  for (const auto& [label, body] : program_->functions) functions_[label] = append(body);
}

Span Code::blockAt(uint32_t opener) const {
  uint32_t closer = opener;
  while (steps_[closer].partner != 0) closer = steps_[closer].partner;
  return {opener, closer};
}

Span Code::append(const il::Body& body) {
  const auto begin = static_cast<uint32_t>(steps_.size());
  std::vector<uint32_t> open;
  for (const il::Instruction& instruction : body) {
    const auto index = static_cast<uint32_t>(steps_.size());
    const il::OpcodeInfo& info = il::infoOf(instruction.opcode);
    Step step = {&instruction, &info, instruction.location, 0,
                 resultComponentsOf(instruction, info)};
    // The condition of cmov also governs the components that are masked 0 or 1.
    const Components componentWise =
        instruction.opcode == il::Opcode::Cmov ? kAllComponents : step.resultComponents;
    for (size_t n = 0; n < instruction.sources.size(); ++n) {
      step.componentsRead[n] =
          componentsReadOf(instruction.sources[n], info.sources[n], componentWise);
      placeTemps(instruction.sources[n].reg);
    }
    if (instruction.destination) placeTemps(instruction.destination->reg);
    steps_.push_back(step);

    const il::BlockEffect effect = il::blockEffect(instruction.opcode);
    if (effect == il::BlockEffect::Divides || effect == il::BlockEffect::Closes) {
      steps_[open.back()].partner = index;
      open.pop_back();
    }
    if (effect == il::BlockEffect::Opens || effect == il::BlockEffect::Divides) {
      open.push_back(index);
    }
    hasNarrowAccess_ |= instruction.suffixes.accessBytes < 4;
  }
  steps_.push_back({.location = body.empty() ? il::Location{} : body.back().location});
  return {begin, static_cast<uint32_t>(steps_.size() - 1)};
}

void Code::placeTemps(const il::Register& reg) {
  const auto place = [&](il::RegisterFile file, uint32_t number) {
    if (file != il::RegisterFile::Temp) return;
    if (number >= temps_.size()) temps_.resize(size_t{number} + 1);
    if (temps_[number] == 0) temps_[number] = registerCount_++;
  };
  place(reg.file, reg.number);
  if (reg.index) place(reg.index->file, reg.index->number);
}

}  // namespace ilium::devices::reference
