// Small questions about a value that several passes and back ends ask.
#pragma once

#include "ir/kernel.h"

namespace ilium::ir {

/// If `value` is `op` with the constant `bits` as its second operand, the first; else null.
inline Value operandBeside(Value value, Op op, uint64_t bits) {
  return value->op == op && value->operands[1]->isConstant(bits) ? value->operands[0] : nullptr;
}

/// The float that `value` negates, or null.
inline Value negatedFloat(Value value) {
  return operandBeside(value, Op::Xor, signBitOf(value->type));
}

/// The float that `value` is the magnitude of, or null.
inline Value absoluteFloat(Value value) {
  return operandBeside(value, Op::And, signBitOf(value->type) - 1);
}

/// Whether a 32-bit value is certainly no denormal.
inline bool isFlushed(Value value, unsigned depth = 4) {
  if (value->isConstant()) {
    return (value->immediate & 0x7F800000) != 0 || (value->immediate & 0x007FFFFF) == 0;
  }
  if (value->has(kWritesFloat)) return true;
  if (depth == 0) return false;
  if (value->op == Op::Parameter && value->owner->isComplete) {
    const Node* repeat = value->owner->repeat();
    return isFlushed(value->owner->operands[value->immediate], depth - 1) &&
           (repeat == nullptr || isFlushed(repeat->operands[value->immediate], depth - 1));
  }
  if (value->op == Op::Select) {
    return isFlushed(value->operands[1], depth - 1) && isFlushed(value->operands[2], depth - 1);
  }
  return (negatedFloat(value) != nullptr || absoluteFloat(value) != nullptr) &&
         isFlushed(value->operands[0], depth - 1);
}

/// Whether a value is a 32-bit constant that is neither zero, denormal, infinite nor NaN.
inline bool isNormalConstant(Value value) {
  const uint64_t exponent = value->immediate & 0x7F800000;
  return value->isConstant() && value->type == Type::B32 && exponent != 0 && exponent != 0x7F800000;
}

/// Whether a node does arithmetic on doubles.
inline bool usesDoubles(const Node& node) {
  return node.has(kReadsFloat) && (node.type == Type::B64 || node.operands[0]->type == Type::B64);
}

/// Whether an address has a single row.
inline bool isLinear(const Address& address) {
  return address.y->isConstant(0) && address.height->isConstant(1);
}

}  // namespace ilium::ir
