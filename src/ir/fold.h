#pragma once

#include <optional>

#include "ir/kernel.h"

namespace ilium::ir {

constexpr uint32_t flushDenormal(uint32_t bits) {
  return (bits & 0x7F800000) == 0 ? bits & 0x80000000 : bits;
}

using OperandBits = std::array<uint64_t, 3>;

/// What the pure operation `node` gives for these operands, or nothing if it is approximate. The
/// calling thread must round to nearest and keep denormals.
std::optional<uint64_t> evaluate(const Node& node, OperandBits operands);

/// `evaluate`, where all of the node's operands are constants.
std::optional<uint64_t> foldConstants(const Node& node);

}  // namespace ilium::ir
