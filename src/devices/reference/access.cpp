// Every access to memory passes through here, to be checked for range and for races.
#include <cstring>

#include "devices/reference/invocation.h"

namespace ilium::devices::reference {
namespace {

std::string_view verb(bool writing) { return writing ? "writes" : "reads"; }

Word contentsOf(const Region& region, const std::byte* first, unsigned bytes) {
  Word word;
  std::memcpy(&word.bits, first, bytes);
  if (region.marks != nullptr) word.mark = region.marks->get(first, bytes);
  return region.doubted ? word.dependingOn(kUnknown) : word;
}

void setContents(const Region& region, std::byte* first, unsigned bytes, Word word) {
  std::memcpy(first, &word.bits, bytes);
  // Outside LDS, the store was the result that an unwritten value reached.
  if (region.kind != Region::Kind::Local) word.mark.origin = kNoOrigin;
  if (region.marks != nullptr) region.marks->set(first, bytes, word.mark);
}

}  // namespace

std::byte* Invocation::locate(const Address& address, unsigned bytes, bool writing) {
  const Binding& binding = address.region.binding;
  const uint64_t offset = address.offset - address.offset % bytes;
  if (offset <= binding.bytes && bytes <= binding.bytes - offset) return binding.address + offset;
  report(FindingKind::OutOfRange, location(), "{} byte {} of {}, which has {}", verb(writing),
         offset, address.region.name, binding.bytes);
  return nullptr;
}

std::optional<Address> Invocation::addressOf(const Texel& texel, bool writing) {
  const Binding& binding = texel.region.binding;
  if (writing) noteWrite({texel.region, 0, texel.mark}, {});
  if (texel.x >= 0 && texel.x < binding.width && texel.y >= 0 && texel.y < binding.height &&
      texel.z == 0) {
    const uint64_t element = texel.y * binding.pitch + texel.x;
    return Address{texel.region, element * texel.region.format.bytes(), texel.mark};
  }
  report(FindingKind::OutOfRange, location(), "{} element ({}, {}{}) of {}, which is {} x {}",
         verb(writing), texel.x, texel.y, texel.z == 0 ? "" : fmt::format(", {}", texel.z),
         texel.region.name, binding.width, binding.height);
  return std::nullopt;
}

void Invocation::noteWrite(const Address& address, Mark value) {
  Region& region = address.region;
  checkWritten(address.mark, "forms an address in ", region.name);
  if (region.kind != Region::Kind::Local) checkWritten(value, "reaches ", region.name);
  if (address.mark.isUnknown()) run_.regions.doubt(region);
}

Viewpoint Invocation::viewpoint(const Region& region) const {
  const bool local = region.kind == Region::Kind::Local;
  // Without a barrier, a kernel's wavefronts are kept in step at every access to LDS.
  const bool inStep = local && !run_.code.hasBarrier();
  // Which pixels share a wavefront is not defined.
  const auto peers = static_cast<uint32_t>(run_.isPixelKernel() ? 0 : wavefront_.threads.size());
  return {.access = {run_.now, ids().flat, index_},
          .local = local,
          .groupStart = run_.groupStart,
          .lastBarrier = run_.lastBarrier,
          .lastMeeting = inStep ? run_.now : wavefront_.lastFence,
          .wavefrontBegin = wavefront_.threads[0].ids.flat,
          .wavefrontSize = peers};
}

template <typename Function>
bool Invocation::conflicts(const Address& address, const std::byte* first, unsigned bytes,
                           bool writing, Function access) {
  const Region& region = address.region;
  if (!region.watched) return false;
  const Viewpoint now = viewpoint(region);
  const unsigned granule = run_.regions.granule();
  Conflict conflict;
  for (unsigned n = 0; n < bytes; n += granule) {
    access(reinterpret_cast<uintptr_t>(first + n) / granule, now, conflict);
  }
  // Wavefronts are meant to meet in shared registers.
  if (conflict.race && region.kind != Region::Kind::SharedRegisters) {
    const il::Instruction* other = run_.code.step(conflict.race->step).instruction;
    report(FindingKind::Race, location(), "{} byte {} of {}, which {} {} {}", verb(writing),
           first - region.binding.address, region.name,
           describeThread(run_.idsOf(conflict.race->thread).position), verb(conflict.raceIsWrite),
           other ? fmt::format("at line {}", other->location.line) : "as its output");
  }
  return conflict.changesValue;
}

Word Invocation::load(const Address& address, unsigned bytes) {
  const std::byte* first = locate(address, bytes, false);
  if (first == nullptr) return Word{}.dependingOn(address.mark);
  Word word = noticed(contentsOf(address.region, first, bytes), kLdsOperand, 0);
  const auto read = [&](uintptr_t place, const Viewpoint& now, Conflict& conflict) {
    run_.races.read(place, now, conflict);
  };
  if (conflicts(address, first, bytes, false, read)) word = word.dependingOn(kUnknown);
  return word.dependingOn(address.mark);
}

void Invocation::store(const Address& address, Word value, unsigned bytes) {
  noteWrite(address, value.mark);
  std::byte* first = locate(address, bytes, true);
  if (first == nullptr) return;
  const bool sameValue = std::memcmp(first, &value.bits, bytes) == 0;
  const bool wasExact = contentsOf(address.region, first, bytes).mark.certainty == Certainty::Exact;
  bool mayLose = false;
  const auto write = [&](uintptr_t place, const Viewpoint& now, Conflict& conflict) {
    mayLose |= !wasExact && run_.races.hasCompetingWrite(place, now);
    run_.races.write(place, now, sameValue, conflict);
  };
  if (conflicts(address, first, bytes, true, write) || mayLose) value = value.dependingOn(kUnknown);
  setContents(address.region, first, bytes, value);
}

Word Invocation::update(const Address& address, il::AtomicOp op, Mark operands,
                        const std::function<uint32_t(uint32_t)>& change) {
  noteWrite(address, operands);
  std::byte* first = locate(address, 4, true);
  if (first == nullptr) return Word{}.dependingOn(address.mark);
  Word old = noticed(contentsOf(address.region, first, 4), kLdsOperand, 0);
  Word next = {change(old.bits), op == il::AtomicOp::Exchange ? operands : old.mark | operands};
  const auto update = [&](uintptr_t place, const Viewpoint& now, Conflict& conflict) {
    run_.races.update(place, now, op, conflict);
    if (run_.races.isContested(place, now)) old = old.dependingOn(kUnknown);
  };
  if (conflicts(address, first, 4, true, update)) next = next.dependingOn(kUnknown);
  setContents(address.region, first, 4, next);
  return old.dependingOn(address.mark);
}

}  // namespace ilium::devices::reference
