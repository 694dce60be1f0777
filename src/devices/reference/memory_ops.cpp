#include "devices/reference/invocation.h"

namespace ilium::devices::reference {
namespace {

Vector loadComponents(Invocation& invocation, const Address& address, Components components) {
  Vector value;
  for (unsigned k = 0; k < 4; ++k) {
    if (hasComponent(components, k)) value[k] = invocation.load(address + 4 * k);
  }
  return value;
}

/// Stores what the mask on `mem` names.
Vector storeComponents(Invocation& invocation, const Address& address, Vector value) {
  const il::Destination& destination = *invocation.instruction().destination;
  for (unsigned k = 0; k < 4; ++k) {
    if (destination.mask[k] == il::ComponentWrite::Zero) value[k] = {};
    if (destination.mask[k] == il::ComponentWrite::One) value[k] = {kFloatOne};
    if (destination.mask[k] != il::ComponentWrite::Keep)
      invocation.store(address + 4 * k, value[k]);
  }
  return value;
}

/// Word `offset` of the LDS that thread `owner` owns.
Address ownedAddress(Invocation& invocation, Word owner, Word offset) {
  const il::Declarations& declarations = invocation.run().code.program().declarations;
  const il::LdsSharing sharing =
      invocation.instruction().suffixes.ldsSharing.value_or(declarations.ldsSharing);
  if (sharing == il::LdsSharing::Absolute) owner.bits %= il::kWavefrontSize;
  const uint32_t word = owner.bits * declarations.ldsWordsPerThread + offset.bits;
  return {invocation.run().regions.of(invocation.step()), uint64_t{word} * 4,
          owner.mark | offset.mark};
}

Vector changeCounter(Invocation& invocation, uint32_t change) {
  const Address counter = {invocation.run().regions.of(invocation.step()),
                           uint64_t{invocation.instruction().suffixes.id} * 4};
  return broadcast(invocation.update(counter, {il::AtomicOp::Add, {change}}));
}

/// The thread fills its own lane of its own bank, and a share of those that no thread has.
void initSharedRegisters(Invocation& invocation) {
  const Run& run = invocation.run();
  const Vector request =
      loadComponents(invocation, {run.regions.slot(il::SlotKind::Constant)}, 0x7);
  const Vector value = {Word{kAllOnes}, request[2], Word{kAllOnes}, Word{kAllOnes}};
  const uint32_t endRow = std::min(request[1].bits, il::kMaxSharedRegisters);
  const auto volume = [](const il::Extent& size) { return uint64_t{size[0]} * size[1] * size[2]; };
  Region& region = run.regions.of(invocation.step());
  const uint64_t banks = region.binding.bytes / il::kSharedBankBytes;
  const ThreadIds& ids = invocation.ids();
  for (uint64_t bank = ids.flatGroup % banks; bank < banks; bank += volume(run.launch.size)) {
    for (uint64_t lane = ids.flatInGroup % il::kWavefrontSize; lane < il::kWavefrontSize;
         lane += volume(run.specialization.groupSize)) {
      for (uint64_t row = request[0].bits; row < endRow; ++row) {
        const Address first = {region,
                               bank * il::kSharedBankBytes + (row * il::kWavefrontSize + lane) * 16,
                               request[0].mark | request[1].mark};
        for (unsigned k = 0; k < 4; ++k) invocation.store(first + 4 * k, value[k]);
      }
    }
  }
}

Texel typedElement(Invocation& invocation, const Vector& at) {
  return texelAt(invocation.run().regions.of(invocation.step()),
                 declarationOf(invocation).dimensions, at);
}

/// The loads and stores that name their address in source a, and their value in source b.
Vector accessBuffer(Invocation& invocation, const Vector& a, const Vector& b) {
  const il::OpcodeInfo& info = *invocation.step().info;
  const unsigned bytes = invocation.instruction().suffixes.accessBytes;
  const Address address = bufferAddress(invocation, a[0], a[1]);
  switch (info.result.shape) {
    case il::Shape::Vector:
      return loadComponents(invocation, address, invocation.step().resultComponents);
    case il::Shape::StoreMask: return storeComponents(invocation, address, b);
    case il::Shape::None: invocation.store(address, b[0], bytes); return b;
    default: {
      Word word = invocation.load(address, bytes);
      if (info.signExtends) word.bits = signExtend(word.bits, 8 * bytes);
      return broadcast(word);
    }
  }
}

}  // namespace

const il::BufferDeclaration& declarationOf(const Invocation& invocation) {
  const il::Declarations& declarations = invocation.run().code.program().declarations;
  const uint32_t id = invocation.instruction().suffixes.id;
  switch (invocation.step().info->space) {
    case il::Space::Srv: return declarations.srvs.at(id);
    case il::Space::Lds: return declarations.lds.at(id);
    case il::Space::Gds: return declarations.gds.at(id);
    default: return declarations.uavs.at(id);
  }
}

Address bufferAddress(Invocation& invocation, Word index, Word offset) {
  Region& region = invocation.run().regions.of(invocation.step());
  const il::BufferDeclaration& declaration = declarationOf(invocation);
  if (declaration.kind != il::BufferKind::Structured) {
    return {region, index.bits, index.mark | Mark{}};
  }
  const uint32_t byte = index.bits * declaration.stride + offset.bits;
  return {region, byte, index.mark | offset.mark};
}

Vector executeMemory(Invocation& invocation, const Sources& sources) {
  using enum il::Opcode;
  const auto& [a, b, c, unused] = sources;
  const il::Suffixes& suffixes = invocation.instruction().suffixes;
  const Components components = invocation.step().resultComponents;
  if (invocation.namesPrivateUav()) return accessPrivateUav(invocation, sources);
  switch (invocation.instruction().opcode) {
    case Fence: return {};
    case InitSharedRegisters: initSharedRegisters(invocation); return {};
    case AppendAlloc: return changeCounter(invocation, 1);
    case AppendConsume: return changeCounter(invocation, kAllOnes);
    case UavLoad: return invocation.loadTexel(typedElement(invocation, a), components);
    case UavStore: invocation.storeTexel(typedElement(invocation, a), b); return b;
    case LdsLoadVec:
      return loadComponents(invocation, bufferAddress(invocation, a[0], b[0]), components);
    case LdsStoreVec: return storeComponents(invocation, bufferAddress(invocation, a[0], b[0]), c);
    case LdsReadVec:
      return loadComponents(invocation, ownedAddress(invocation, a[0], a[1]),
                            suffixes.neighborExchange ? kAllComponents : components);
    case LdsWriteVec: {
      const Word self = {invocation.ids().flatInGroup};
      return storeComponents(invocation, ownedAddress(invocation, self, {suffixes.ldsOffset}), a);
    }
    default: return accessBuffer(invocation, a, b);
  }
}

}  // namespace ilium::devices::reference
