#pragma once

#include <string>

#include "il/parser.h"
#include "lower/lower.h"

namespace ilium::ir {

inline Kernel compile(const std::string& text,
                      const Target& target = {.hasIndependentWavefronts = true}) {
  const il::Program program = il::parse(text + "\nend", "test.il");
  il::Specialization specialization;
  specialization.slots.resize(il::interfaceOf(program).slots.size());
  specialization.groupSize = program.declarations.groupSize.value_or(il::Extent{1, 1, 1});
  return lower::lower(program, specialization, target);
}

inline Values find(const Node& root, Op op) {
  Values found;
  walk(root, [&](const Node& node) {
    if (node.op == op) found.push_back(&node);
  });
  return found;
}

inline size_t count(const Kernel& kernel, Op op) { return find(*kernel.body, op).size(); }

}  // namespace ilium::ir
