#pragma once

#include <cstdint>
#include <string_view>

#include "ir/attributes.h"

namespace ilium::ir {

enum class Op : uint8_t {
#define ILIUM_IR_OP(name, operands, traits, attribute) name,
#include "ir/ops.def"
#undef ILIUM_IR_OP
};

constexpr unsigned kLeaf = 1 << 0;
constexpr unsigned kPure = 1 << 1;  ///< The result depends on the operands alone.
constexpr unsigned kCommutative = 1 << 2;
constexpr unsigned kComparison = 1 << 3;
constexpr unsigned kReadsFloat = 1 << 4;
constexpr unsigned kWritesFloat = 1 << 5;
constexpr unsigned kApproximate = 1 << 6;
constexpr unsigned kCostly = 1 << 7;  ///< Not worth running for a thread that may not need it.
constexpr unsigned kEffect = 1 << 8;  ///< Must run even if its result is unused.
constexpr unsigned kConstruct = 1 << 9;
constexpr unsigned kFloat = kPure | kReadsFloat | kWritesFloat;

struct OpInfo {
  std::string_view name;
  int operands;
  unsigned traits;
  Attribute attribute;  ///< The default one, which also tells its kind.
};

inline constexpr OpInfo kOps[] = {
#define ILIUM_IR_OP(name, operands, traits, attribute) \
  {#name, operands, traits, Attribute(std::in_place_type<attribute>)},
#include "ir/ops.def"
#undef ILIUM_IR_OP
};

constexpr const OpInfo& infoOf(Op op) { return kOps[static_cast<size_t>(op)]; }

}  // namespace ilium::ir
