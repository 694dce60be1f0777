#include "lower/addressing.h"
#include "lower/families.h"

namespace ilium::lower {
namespace {

using il::AtomicOp;

/// The value that replaces `old`.
Value updated(Builder& build, const Operation& operation, Value old) {
  const auto source = [&](unsigned number) { return operation.sources[number][0]; };
  Value b = source(1);
  switch (operation.info.atomic) {
    case AtomicOp::Add: return build(Op::IAdd, old, b);
    case AtomicOp::Sub: return build(Op::ISub, old, b);
    case AtomicOp::ReverseSub: return build(Op::ISub, b, old);
    case AtomicOp::Min: return build(Op::SMin, old, b);
    case AtomicOp::Max: return build(Op::SMax, old, b);
    case AtomicOp::UnsignedMin: return build(Op::UMin, old, b);
    case AtomicOp::UnsignedMax: return build(Op::UMax, old, b);
    case AtomicOp::And: return build(Op::And, old, b);
    case AtomicOp::Or: return build(Op::Or, old, b);
    case AtomicOp::Xor: return build(Op::Xor, old, b);
    case AtomicOp::Exchange: return b;
    case AtomicOp::Increment:
      return build.select(build(Op::UGe, old, b), build.u32(0), build.with(Op::IAdd, old, 1));
    case AtomicOp::Decrement: return build(Op::UMin, build.with(Op::ISub, old, 1), b);
    case AtomicOp::MaskOr: return build(Op::Or, build(Op::And, old, build.invert(b)), source(2));
    case AtomicOp::CompareExchange:
      return build.select(build(Op::IEq, old, source(operation.info.comparandSource)),
                          source(operation.info.replacementSource), old);
    default: operation.unhandled();
  }
}

/// For the operations that not every device has.
Value retryUntilUnchanged(Builder& build, const Operation& operation, const Place& place) {
  ir::Node* loop = build.beginLoop({build.u32(0)}, ir::Role::OneInstruction);
  Value guess = loop->parameters[0];
  Value old = place.memory.atomic(ir::AtomicOp::CompareExchange, place.index,
                                  std::array{updated(build, operation, guess), guess});
  build.when(build(Op::IEq, old, guess), [&] { build.exit(loop, {old}); });
  build.repeat({old});
  return build.end()[0];
}

Value update(Builder& build, const Operation& operation, const Place& place) {
  const auto source = [&](unsigned number) { return operation.sources[number][0]; };
  const auto direct = [&](ir::AtomicOp op, auto... data) {
    return place.memory.atomic(op, place.index, std::array{data...});
  };
  Value b = source(1);
  switch (operation.info.atomic) {
    case AtomicOp::Add: return direct(ir::AtomicOp::Add, b);
    case AtomicOp::Sub: return direct(ir::AtomicOp::Add, build.negateInteger(b));
    case AtomicOp::Min: return direct(ir::AtomicOp::SMin, b);
    case AtomicOp::Max: return direct(ir::AtomicOp::SMax, b);
    case AtomicOp::UnsignedMin: return direct(ir::AtomicOp::UMin, b);
    case AtomicOp::UnsignedMax: return direct(ir::AtomicOp::UMax, b);
    case AtomicOp::And: return direct(ir::AtomicOp::And, b);
    case AtomicOp::Or: return direct(ir::AtomicOp::Or, b);
    case AtomicOp::Xor: return direct(ir::AtomicOp::Xor, b);
    case AtomicOp::Exchange: return direct(ir::AtomicOp::Exchange, b);
    case AtomicOp::CompareExchange:
      return direct(ir::AtomicOp::CompareExchange, source(operation.info.replacementSource),
                    source(operation.info.comparandSource));
    case AtomicOp::Increment:
      if (b->isConstant(UINT32_MAX)) return direct(ir::AtomicOp::Add, build.u32(1));
      [[fallthrough]];
    default: return retryUntilUnchanged(build, operation, place);
  }
}

}  // namespace

Components lowerAtomic(Context& context, const Operation& operation) {
  const Place place = locate(context, operation, operation.sources[0][1]);
  if (!place.memory.isPrivate()) return broadcast(update(context.build, operation, place));
  Value old = place.memory.load(place.index);
  place.memory.store(place.index, updated(context.build, operation, old));
  return broadcast(old);
}

}  // namespace ilium::lower
