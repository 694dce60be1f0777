#pragma once

#include <array>

#include "ir/builder.h"

namespace ilium::lower {

using ir::Builder;
using ir::Op;
using ir::Value;

/// One value for each lane of a register, x first. A lane that nobody needs may be null.
using Lanes = std::array<Value, 4>;

constexpr unsigned kAllLanes = 0xF;

constexpr bool hasLane(unsigned mask, unsigned lane) { return (mask >> lane & 1) != 0; }

inline Lanes broadcast(Value value) { return {value, value, value, value}; }

/// `compute(lane)` for each lane in `mask`.
template <typename Compute>
Lanes forLanes(unsigned mask, const Compute& compute) {
  Lanes lanes = {};
  for (unsigned lane = 0; lane < 4; ++lane) {
    if (hasLane(mask, lane)) lanes[lane] = compute(lane);
  }
  return lanes;
}

/// A bit for each lane that is not null.
inline unsigned maskOf(const Lanes& lanes) {
  unsigned mask = 0;
  for (unsigned lane = 0; lane < 4; ++lane) mask |= (lanes[lane] != nullptr ? 1U : 0U) << lane;
  return mask;
}

/// One result over a whole register: a word in every lane, or a pair in xy and in zw.
inline Lanes spread(Builder& build, Value value) {
  if (value->type != ir::Type::B64) return broadcast(value);
  Value low = build(Op::Low, value);
  Value high = build(Op::High, value);
  return {low, high, low, high};
}

/// `for (i = first; i < end; i += step) emit(i);` on unsigned numbers.
template <typename Emit>
void countedLoop(Builder& build, Value first, Value end, Value step, const Emit& emit) {
  ir::Node* loop = build.beginLoop({first});
  Value index = loop->parameters[0];
  build.when(build(Op::UGe, index, end), [&] { build.exit(loop); });
  emit(index);
  build.repeat({build(Op::IAdd, index, step)});
  build.end();
}

/// IL's truth values: all ones or zero.
inline Value asMask(Builder& build, Value condition) {
  return build.select(condition, build.u32(~0U), build.u32(0));
}

}  // namespace ilium::lower
