#pragma once

#include <string>

#include "compiler/compiler.h"
#include "compiler/pipeline.h"
#include "il/parser.h"

namespace ilium::ir {

/// A kernel with no final `end`, and what a plain launch would specialise it on.
struct Variant {
  explicit Variant(const std::string& text) : program(il::parse(text + "\nend", "test.il")) {
    specialization.slots.resize(il::interfaceOf(program).slots.size());
    specialization.groupSize = program.declarations.groupSize.value_or(il::Extent{1, 1, 1});
  }

  il::Program program;
  il::Specialization specialization;
};

inline Kernel compile(const std::string& text,
                      const Target& target = {.hasIndependentWavefronts = true}) {
  const Variant variant(text);
  return compiler::Pipeline(Configuration()).run(variant.program, variant.specialization, target);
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
