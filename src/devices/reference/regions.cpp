#include "devices/reference/regions.h"

#include <algorithm>

namespace ilium::devices::reference {
namespace {

bool overlap(const Binding& a, const Binding& b) {
  return a.address < b.address + b.bytes && b.address < a.address + a.bytes;
}

}  // namespace

Regions::Regions(const Code& code, const il::Specialization& specialization, const Launch& launch,
                 MarkTable* marks)
    : interface_(code.interface()), marks_(marks) {
  if (code.hasNarrowAccess()) granule_ = 1;
  for (size_t n = 0; n < interface_.slots.size(); ++n) {
    const il::Slot& slot = interface_.slots[n];
    const il::SlotState& state = specialization.slots[n];
    const bool shared = slot.kind == il::SlotKind::SharedRegisters;
    slots_.push_back(
        {.name = slot.name(),
         .kind = shared ? Region::Kind::SharedRegisters : Region::Kind::Global,
         .binding = launch.bindings[n],
         .format = state.format,
         .marks = marks,
         .written = slot.written,
         .watched = state.aliased || (slot.written && slot.kind != il::SlotKind::Output)});
    if (slot.written && state.format.bits[0] < 32) granule_ = 1;
  }

  const il::Declarations& declarations = code.program().declarations;
  for (const auto& [id, declaration] : declarations.lds) {
    addLocal(lds_[id], fmt::format("LDS {}", id), declaration.bytes);
  }
  const il::Extent& group = specialization.groupSize;
  const uint32_t owners = std::max(group[0] * group[1] * group[2], 1U);
  addLocal(threadLds_, "LDS", uint64_t{4} * declarations.ldsWordsPerThread * owners);

  if (const auto gds = interface_.find(il::SlotKind::Gds)) {
    std::byte* next = slots_[*gds].binding.address;
    for (const auto& [id, declaration] : declarations.gds) {
      Region& region = gds_[id] = slots_[*gds];
      region.name = fmt::format("GDS {}", id);
      region.binding = {.address = next, .bytes = declaration.bytes};
      if (next != nullptr) next += declaration.bytes;  // It is null if the kernel never uses GDS.
    }
  }
}

void Regions::addLocal(Region& region, std::string name, uint64_t bytes) {
  region = {.name = std::move(name),
            .kind = Region::Kind::Local,
            .binding = {.bytes = bytes},
            .marks = &localMarks_,
            .watched = true};
  locals_.push_back(&region);
}

Region& Regions::slot(il::SlotKind kind, uint32_t number) {
  return slots_[interface_.find(kind, number).value()];
}

Region& Regions::of(const Step& step) {
  const il::Suffixes& suffixes = step.instruction->suffixes;
  switch (step.info->space) {
    case il::Space::Uav: return slot(il::SlotKind::Uav, suffixes.id);
    case il::Space::Srv: return slot(il::SlotKind::Srv, suffixes.id);
    case il::Space::Lds: return lds_.at(suffixes.id);
    case il::Space::Gds: return gds_.at(suffixes.id);
    case il::Space::ThreadLds: return threadLds_;
    case il::Space::SharedRegisters: return slot(il::SlotKind::SharedRegisters);
    case il::Space::AppendCounter: return slot(il::SlotKind::AppendCounters);
    default: return slot(suffixes.uav ? il::SlotKind::Uav : il::SlotKind::Input, suffixes.id);
  }
}

void Regions::selectLocal(size_t seat) {
  while (localBytes_.size() <= seat * locals_.size()) {
    for (const Region* region : locals_) localBytes_.emplace_back(region->binding.bytes);
  }
  for (size_t n = 0; n < locals_.size(); ++n) {
    locals_[n]->binding.address = localBytes_[seat * locals_.size() + n].data();
  }
}

void Regions::resetLocal() {
  for (const Region* region : locals_) {
    const Binding& binding = region->binding;
    std::fill_n(binding.address, binding.bytes, std::byte{0});
    localMarks_.set(binding.address, binding.bytes, kUnwritten);
  }
}

void Regions::doubt(Region& region) {
  if (region.doubted) return;
  region.doubted = true;
  ++doubtCount_;
  for (Region& other : slots_) other.doubted |= overlap(other.binding, region.binding);
}

void Regions::markDoubted() {
  for (const Region& region : slots_) {
    if (region.doubted && region.written) {
      marks_->set(region.binding.address, region.binding.bytes, kUnknown);
    }
  }
}

void Regions::save() {
  savedMarks_ = *marks_;
  for (const Region& region : slots_) {
    const std::byte* first = region.binding.address;
    savedBytes_.emplace_back(first, region.written ? first + region.binding.bytes : first);
  }
}

void Regions::restore() {
  *marks_ = savedMarks_;
  for (size_t n = 0; n < slots_.size(); ++n) {
    std::ranges::copy(savedBytes_[n], slots_[n].binding.address);
  }
}

}  // namespace ilium::devices::reference
