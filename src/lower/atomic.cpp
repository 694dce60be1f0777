#include "lower/addressing.h"
#include "lower/families.h"

namespace ilium::lower {
namespace {

using il::AtomicOp;

/// The new value, for the operations that not every device has.
Value updated(Builder& build, AtomicOp op, Value old, Value b, Value c) {
  switch (op) {
    case AtomicOp::ReverseSub: return build(Op::ISub, b, old);
    case AtomicOp::Increment:
      return build.select(build(Op::UGe, old, b), build.u32(0), build.with(Op::IAdd, old, 1));
    case AtomicOp::Decrement: return build(Op::UMin, build.with(Op::ISub, old, 1), b);
    default: return build(Op::Or, build(Op::And, old, build.invert(b)), c);
  }
}

Value retryUntilUnchanged(Builder& build, const Place& place, AtomicOp op, Value b, Value c) {
  ir::Node* loop = build.beginLoop({build.u32(0)}, ir::kOneInstruction);
  Value guess = loop->parameters[0];
  Value old = place.memory.atomic(ir::AtomicOp::CompareExchange, place.index,
                                  std::array{updated(build, op, guess, b, c), guess});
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
    default: return retryUntilUnchanged(build, place, operation.info.atomic, b, source(2));
  }
}

}  // namespace

Lanes lowerAtomic(Context& context, const Operation& operation) {
  return broadcast(
      update(context.build, operation, locate(context, operation, operation.sources[0][1])));
}

}  // namespace ilium::lower
