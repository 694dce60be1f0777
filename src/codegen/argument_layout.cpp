#include "codegen/argument_layout.h"

#include <algorithm>
#include <utility>

namespace ilium::codegen {

ArgumentLayout ArgumentLayout::of(const ir::Kernel& kernel) {
  using Kind = ir::Argument::Kind;
  ArgumentLayout layout;
  for (uint32_t axis = 0; kernel.isPixel && axis < 2; ++axis) {
    layout.words[ir::Argument{Kind::Origin, 0, axis}] = 0;
    layout.words[ir::Argument{Kind::Size, 0, axis}] = 0;
  }
  ir::walk(*kernel.body, [&](const ir::Node& node) {
    if (node.accessesMemory() && kernel.bufferOf(node).space == ir::Space::Global) {
      layout.addresses[kernel.bufferOf(node).slot] = 0;
    }
    for (ir::Value operand : node.operands) {
      if (operand->op == ir::Op::Argument) layout.words[operand->argument()] = 0;
    }
  });

  uint32_t end = 0;
  for (auto& [slot, offset] : layout.addresses) offset = std::exchange(end, end + 8);
  for (auto& [argument, offset] : layout.words) offset = std::exchange(end, end + 4);
  layout.bytes = std::max((end + 7) / 8 * 8, 8U);
  return layout;
}

}  // namespace ilium::codegen
