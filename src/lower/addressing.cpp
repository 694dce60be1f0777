#include "lower/addressing.h"

#include <fmt/format.h>

namespace ilium::lower {
namespace {

/// All GDS declarations share one buffer, but each is bounded by its own size.
Place locateInGds(Context& context, uint32_t id, Value word) {
  Builder& build = context.build;
  uint32_t firstByte = 0;
  for (const auto& [other, declaration] : context.declarations.gds) {
    if (other < id) firstByte += declaration.bytes;
  }
  Value inRange = build.with(Op::ULt, word, context.declarations.gds.at(id).bytes / 4);
  return {context.memoryOf(il::SlotKind::Gds),
          build.select(inRange, build.with(Op::IAdd, word, firstByte / 4), build.u32(~0U))};
}

}  // namespace

const il::BufferDeclaration& declarationOf(const Context& context, const Operation& operation) {
  const uint32_t id = operation.suffixes().id;
  switch (operation.info.space) {
    case il::Space::Uav: return context.declarations.uavs.at(id);
    case il::Space::Srv: return context.declarations.srvs.at(id);
    case il::Space::Lds: return context.declarations.lds.at(id);
    default: return context.declarations.gds.at(id);
  }
}

Place locate(Context& context, const Operation& operation, Value offset) {
  Builder& build = context.build;
  const uint32_t id = operation.suffixes().id;
  const il::BufferDeclaration& declaration = declarationOf(context, operation);
  if (declaration.kind == il::BufferKind::Typed) {
    const Image image = context.imageOf(il::SlotKind::Uav, id);
    return {context.memoryOf(il::SlotKind::Uav, id),
            image.wordIndex(image.at(operation.sources[0], declaration.dimensions))};
  }

  Value byte = operation.sources[0][0];
  if (declaration.kind == il::BufferKind::Structured &&
      operation.info.addressing != il::Addressing::Raw) {
    byte = build(Op::IAdd, build.with(Op::IMul, byte, declaration.stride), offset);
  }
  Value index = build.with(Op::UDiv, byte, operation.suffixes().accessBytes);
  switch (operation.info.space) {
    case il::Space::Uav: return {context.memoryOf(il::SlotKind::Uav, id), index};
    case il::Space::Srv: return {context.memoryOf(il::SlotKind::Srv, id), index};
    case il::Space::Gds: return locateInGds(context, id, index);
    default:
      return {context.ownMemory({.name = fmt::format("lds{}", id),
                                 .space = ir::Space::Local,
                                 .bytes = declaration.bytes}),
              index};
  }
}

}  // namespace ilium::lower
