#pragma once

#include <array>

#include "ir/builder.h"

namespace ilium::lower {

using ir::Builder;
using ir::Op;
using ir::Value;

/// One value for each component of a register, x first. A component that nobody needs may be null.
using Components = std::array<Value, 4>;

constexpr unsigned kAllComponents = 0xF;

constexpr bool hasComponent(unsigned mask, unsigned component) {
  return (mask >> component & 1) != 0;
}

inline Components broadcast(Value value) { return {value, value, value, value}; }

/// `compute(component)` for each component in `mask`.
template <typename Compute>
Components forComponents(unsigned mask, const Compute& compute) {
  Components components = {};
  for (unsigned component = 0; component < 4; ++component) {
    if (hasComponent(mask, component)) components[component] = compute(component);
  }
  return components;
}

/// A bit for each component that is not null.
inline unsigned maskOf(const Components& components) {
  unsigned mask = 0;
  for (unsigned component = 0; component < 4; ++component)
    mask |= (components[component] != nullptr ? 1U : 0U) << component;
  return mask;
}

/// One result over a whole register: a word in every component, or a pair in xy and in zw.
inline Components spread(Builder& build, Value value) {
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
