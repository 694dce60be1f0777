#include "devices/reference/invocation.h"

namespace ilium::devices::reference {
namespace {

uint32_t updated(const il::OpcodeInfo& info, uint32_t m, uint32_t b, uint32_t c) {
  using enum il::AtomicOp;
  switch (info.atomic) {
    case Add: return m + b;
    case Sub: return m - b;
    case ReverseSub: return b - m;
    case Min: return std::min(signExtend(m, 32), signExtend(b, 32));
    case Max: return std::max(signExtend(m, 32), signExtend(b, 32));
    case UnsignedMin: return std::min(m, b);
    case UnsignedMax: return std::max(m, b);
    case And: return m & b;
    case Or: return m | b;
    case Xor: return m ^ b;
    case Exchange: return b;
    case Increment: return m >= b ? 0 : m + 1;
    case Decrement: return m == 0 || m > b ? b : m - 1;
    case MaskOr: return (m & ~b) | c;
    case CompareExchange:
      if (info.space == il::Space::Uav) return m == c ? b : m;
      return m == b ? c : m;
    default: unhandled(info.opcode);
  }
}

}  // namespace

Vector executeAtomic(Invocation& invocation, const Sources& sources) {
  const il::OpcodeInfo& info = *invocation.step().info;
  const Vector& a = sources[0];
  const Word b = sources[1][0];
  const Word c = sources[2][0];
  const auto updateAt = [&](const Address& address) {
    return broadcast(invocation.update(address, info.atomic, b.mark | c.mark, [&](uint32_t m) {
      return updated(info, m, b.bits, c.bits);
    }));
  };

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
