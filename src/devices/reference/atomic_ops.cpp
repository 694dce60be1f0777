#include "devices/reference/invocation.h"

namespace ilium::devices::reference {

uint32_t Atomic::appliedTo(uint32_t m) const {
  using enum il::AtomicOp;
  switch (op) {
    case Add: return m + b.bits;
    case Sub: return m - b.bits;
    case ReverseSub: return b.bits - m;
    case Min: return std::min(signExtend(m, 32), signExtend(b.bits, 32));
    case Max: return std::max(signExtend(m, 32), signExtend(b.bits, 32));
    case UnsignedMin: return std::min(m, b.bits);
    case UnsignedMax: return std::max(m, b.bits);
    case And: return m & b.bits;
    case Or: return m | b.bits;
    case Xor: return m ^ b.bits;
    case Exchange: return b.bits;
    case Increment: return m >= b.bits ? 0 : m + 1;
    case Decrement: return m == 0 || m > b.bits ? b.bits : m - 1;
    case MaskOr: return (m & ~b.bits) | c.bits;
    case CompareExchange: return m == b.bits ? c.bits : m;
    case None: break;
  }
  fail(ErrorKind::Internal, "an atomic has no operation");
}

bool Atomic::onlyReads() const {
  using enum il::AtomicOp;
  if (operands() != Mark{}) return false;
  switch (op) {
    case Add:
    case Sub:
    case Or:
    case Xor:
    case UnsignedMax: return b.bits == 0;
    case And:
    case UnsignedMin: return b.bits == kAllOnes;
    case CompareExchange: return b.bits == c.bits;
    default: return false;
  }
}

Operation Atomic::operation() const {
  using enum il::AtomicOp;
  switch (op) {
    case Sub: return {Add};
    case Add:
    case Min:
    case Max:
    case UnsignedMin:
    case UnsignedMax:
    case And:
    case Or:
    case Xor: return {op};
    default: return {op, b.bits, c.bits};
  }
}

Vector executeAtomic(Invocation& invocation, const Sources& sources) {
  const il::OpcodeInfo& info = *invocation.step().info;
  const Vector& a = sources[0];
  Atomic atomic = {info.atomic, sources[1][0], sources[2][0]};
  if (info.atomic == il::AtomicOp::CompareExchange && info.space == il::Space::Uav) {
    std::swap(atomic.b, atomic.c);
  }
  const auto updateAt = [&](const Address& address) {
    return broadcast(invocation.update(address, atomic));
  };

  if (invocation.namesPrivateUav()) {
    const Word old = invocation.loadPrivate(a[0], 0, 4);
    const Mark kept = atomic.op == il::AtomicOp::Exchange ? Mark{} : old.mark;
    invocation.storePrivate(a[0], 0, {atomic.appliedTo(old.bits), atomic.operands() | kept}, 4);
    return broadcast(old);
  }
  const il::BufferDeclaration& declaration = declarationOf(invocation);
  if (declaration.kind != il::BufferKind::Typed) {
    return updateAt(bufferAddress(invocation, a[0], a[1]));
  }
  const Texel texel =
      texelAt(invocation.run().regions.of(invocation.step()), declaration.dimensions, a);
  const std::optional<Address> address = invocation.addressOf(texel, true);
  return address ? updateAt(*address) : broadcast({0, texel.mark});
}

}  // namespace ilium::devices::reference
