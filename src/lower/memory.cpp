// Loads and stores of UAVs, SRVs, LDS and GDS; append counters; fences.
#include "lower/addressing.h"
#include "lower/families.h"
#include "lower/numbers.h"
#include "lower/registers.h"

namespace ilium::lower {
namespace {

using il::Opcode;

/// The last source, in the components that a `mem` destination's mask stores.
Components storedComponents(const Operation& operation) {
  const Components& data = operation.sources[operation.info.sourceCount() - 1];
  return forComponents(kAllComponents, [&](unsigned component) -> Value {
    const bool isStored =
        operation.instruction.destination->mask[component] == il::ComponentWrite::Result;
    return isStored ? data[component] : nullptr;
  });
}

Components lowerTyped(Context& context, const Operation& operation) {
  const Image image = context.imageOf(il::SlotKind::Uav, operation.suffixes().id);
  const ir::Address address =
      image.at(operation.sources[0], declarationOf(context, operation).dimensions);
  if (operation.info.access == il::Access::Load) return image.load(address, ir::Bounds::Checked);
  image.store(address, operation.sources[1]);
  return {};
}

Components lowerAddressed(Context& context, const Operation& operation) {
  const bool hasOffsetSource =
      operation.opcode() == Opcode::LdsLoadVec || operation.opcode() == Opcode::LdsStoreVec;
  const auto [memory, index] = locate(
      context, operation, hasOffsetSource ? operation.sources[1][0] : operation.sources[0][1]);
  const unsigned bytes = operation.suffixes().accessBytes;
  switch (operation.info.result.shape) {
    case il::Shape::Vector: return memory.loadWords(index, operation.wanted);
    case il::Shape::StoreMask: memory.storeWords(index, storedComponents(operation)); return {};
    case il::Shape::None: memory.store(index, operation.sources[1][0], bytes); return {};
    default: {
      Value value = memory.load(index, bytes);
      return broadcast(operation.info.signExtends ? signExtend(context.build, value, bytes * 8)
                                                  : value);
    }
  }
}

/// Within each four threads, component j of thread k becomes component k of thread j.
Components transposeAmongNeighbors(Context& context, const Components& components) {
  Builder& build = context.build;
  const LinearMemory board = context.ownMemory({.name = "exchange",
                                                .space = ir::Space::Local,
                                                .bytes = build.signature().groupThreads() * 16});
  Value thread = build.localIndex();
  board.storeElement(thread, components);
  Value first = build(Op::IAdd, build.with(Op::Shl, build.with(Op::And, thread, ~3U), 2),
                      build.with(Op::And, thread, 3));
  return forComponents(kAllComponents, [&](unsigned component) {
    return board.load(build.with(Op::IAdd, first, component * 4));
  });
}

Components lowerThreadLds(Context& context, const Operation& operation) {
  Builder& build = context.build;
  const il::Suffixes& suffixes = operation.suffixes();
  const uint32_t words = context.declarations.ldsWordsPerThread;
  const LinearMemory lds = context.ownMemory(
      {.name = "lds", .space = ir::Space::Local, .bytes = context.threadLdsBytes});
  const auto elementOf = [&](Value thread, Value offset) {
    if (suffixes.ldsSharing.value_or(context.declarations.ldsSharing) == il::LdsSharing::Absolute) {
      thread = build.with(Op::URem, thread, il::kWavefrontSize);
    }
    return build.with(Op::UDiv, build(Op::IAdd, build.with(Op::IMul, thread, words), offset), 4);
  };
  if (operation.info.access == il::Access::Store) {
    lds.storeElement(elementOf(build.localIndex(), build.u32(suffixes.ldsOffset)),
                     storedComponents(operation));
    return {};
  }
  const Components components =
      lds.loadElement(elementOf(operation.sources[0][0], operation.sources[0][1]), kAllComponents);
  return suffixes.neighborExchange ? transposeAmongNeighbors(context, components) : components;
}

// Any fence is also a meeting point for a wavefront, which ran in lock step.
void lowerFence(Context& context, const il::Fence& fence) {
  Builder& build = context.build;
  if (fence.memory || fence.gds || fence.sharedRegisters ||
      (fence.threads && context.hasGlobalAtomics)) {
    build.fence();
  }
  if (build.signature().isPixel) return;
  const ir::Scope scope = fence.threads ? ir::Scope::Group : ir::Scope::Wavefront;
  build.barrier(scope);
}

Value lowerAppend(Context& context, const Operation& operation) {
  Builder& build = context.build;
  Value step = build.u32(operation.opcode() == Opcode::AppendAlloc ? 1 : ~0U);
  return context.memoryOf(il::SlotKind::AppendCounters)
      .atomic(ir::AtomicOp::Add, build.u32(operation.suffixes().id), {&step, 1});
}

}  // namespace

Components lowerMemory(Context& context, const Operation& operation) {
  if (operation.opcode() == Opcode::Fence) lowerFence(context, operation.suffixes().fence);
  switch (operation.info.space) {
    case il::Space::None: return {};
    case il::Space::SharedRegisters: initSharedRegisters(context); return {};
    case il::Space::ThreadLds: return lowerThreadLds(context, operation);
    case il::Space::AppendCounter: return broadcast(lowerAppend(context, operation));
    default:
      return operation.info.addressing == il::Addressing::Typed
                 ? lowerTyped(context, operation)
                 : lowerAddressed(context, operation);
  }
}

}  // namespace ilium::lower
