#include "launcher.h"

#include <algorithm>

#include "arrays.h"

namespace ilium::python {
namespace {

namespace nb = nanobind;
using il::SlotKind;

constexpr devices::Timeout kSignalInterval = std::chrono::milliseconds(50);

struct Argument {
  size_t position;
  const il::Slot* slot;
  LentArray array;
};

std::vector<Argument> lendAll(const Program& program, const nb::list& arrays) {
  const std::vector<il::Slot>& slots = program.compiled->interface().slots;
  std::vector<Argument> arguments;
  arguments.reserve(arrays.size());
  for (size_t position = 0; position < arrays.size(); ++position) {
    const nb::object source = arrays[position];
    if (source.is_none()) continue;
    const il::Slot& slot = slots.at(position);
    arguments.push_back(
        {position, &slot, LentArray(source, program.compiled->parsed(), program.facts, slot)});
  }
  return arguments;
}

il::Extent defaultSize(const il::Program& program, std::span<const Argument> arguments) {
  if (program.kind == il::KernelKind::Compute) {
    if (program.declarations.gridSize) return *program.declarations.gridSize;
    throw nb::type_error("a compute kernel needs grid=, the number of its groups");
  }
  for (const SlotKind kind : {SlotKind::Output, SlotKind::Input}) {
    for (const Argument& argument : arguments) {
      const runtime::Shape& shape = argument.array.shape();
      if (argument.slot->kind == kind) return {shape.width, shape.height, 1};
    }
  }
  throw nb::type_error(
      "the kernel has no array to take its size from; give domain=(width, height)");
}

}  // namespace

Launcher::Launcher(std::shared_ptr<runtime::Device> device, uintptr_t stream)
    : stream_(reinterpret_cast<void*>(stream)),  // NOLINT(performance-no-int-to-ptr)
      context_(std::make_shared<runtime::Context>(std::move(device), stream_)) {}

void Launcher::run(const Program& program, const nb::list& arrays, std::optional<il::Extent> size,
                   std::optional<il::Extent> group, bool followStream) {
  const il::Program& parsed = program.compiled->parsed();
  const std::vector<Argument> arguments = lendAll(program, arrays);
  const il::Extent extent = size ? *size : defaultSize(parsed, arguments);
  if (std::ranges::count(extent, 0U) > 0) return;
  const bool waits = !followStream || std::ranges::any_of(arguments, [](const Argument& argument) {
    return !argument.array.isOnGpu() && argument.slot->kind != SlotKind::Constant;
  });

  {
    const auto context = context_;  // A signal handler may replace it, by a call of its own.
    WithoutGil unlocked;
    runtime::Module module(program.compiled);
    for (const auto& [position, slot, array] : arguments) {
      if (!slot->read && !slot->written) continue;
      auto resource = array.wrap(*context->device());
      if (!waits && array.isOnGpu()) resource->leaveToStream();
      module.bindSlot(position, std::move(resource));
    }
    const runtime::Event event =
        parsed.kind == il::KernelKind::Compute
            ? context->launch(module, runtime::Grid{extent, group})
            : context->launch(module, runtime::Domain{.width = extent[0], .height = extent[1]});
    if (!waits || await(*context, event, unlocked)) return;
  }
  throw nb::python_error();
}

bool Launcher::await(runtime::Context& context, runtime::Event event, WithoutGil& unlocked) {
  while (!context.wait(event, kSignalInterval)) {
    if (!unlocked.signalHandlerRaised()) continue;
    // The module's resources wait for the launch to end, so the arrays outlive it.
    context.stop();
    context_ = std::make_shared<runtime::Context>(context.device(), stream_);
    return false;
  }
  return true;
}

}  // namespace ilium::python
