#include "cli/launch_shape.h"

#include <algorithm>

#include "cli/values.h"

namespace ilium::cli {
namespace {

uint32_t groupsFor(uint64_t threads, uint64_t groupThreads) {
  return std::min<uint64_t>((threads + groupThreads - 1) / groupThreads, UINT32_MAX);
}

/// The size in the units that the kernel indexes by, where those are not the array's elements.
Size indexedSize(const il::Program& program, const Binding& binding) {
  uint64_t unit = binding.slot.kind == il::SlotKind::Global ? 16 : 0;
  if (binding.slot.kind == il::SlotKind::Uav) {
    unit = program.declarations.uavs.at(binding.slot.number).stride;
  }
  const Layout& layout = binding.array.layout;
  if (unit == 0 || unit == layout.type.bytes()) return layout.size;
  return {(layout.bytes() + unit - 1) / unit, 1};
}

}  // namespace

LaunchShape::LaunchShape(const il::Program& program, const RunOptions& options)
    : program_(program) {
  if (!isGrid()) {
    if (options.grid || options.group) {
      fail(ErrorKind::InvalidArgument, "{} is a pixel kernel, which takes --domain, not --{}",
           program.fileName, options.grid ? "grid" : "group");
    }
    if (options.domain) size_ = parseExtent(*options.domain, "--domain", 2, 1);
    if (options.origin) origin_ = parseExtent(*options.origin, "--origin", 2, 0);
    return;
  }
  if (options.domain || options.origin) {
    fail(ErrorKind::InvalidArgument, "{} is a compute kernel, which takes --grid, not --{}",
         program.fileName, options.domain ? "domain" : "origin");
  }
  const il::Declarations& declared = program.declarations;
  if (!options.group && !declared.groupSize) {
    fail(ErrorKind::InvalidArgument,
         "{} does not declare its group's size; give it as in --group 64", program.fileName);
  }
  group_ = options.group ? parseExtent(*options.group, "--group", 3, 1) : *declared.groupSize;
  size_ = options.grid ? parseExtent(*options.grid, "--grid", 3, 1) : declared.gridSize;
}

std::optional<Size> LaunchShape::threads() const {
  if (!size_) return std::nullopt;
  const auto along = [&](size_t axis) {
    return origin_[axis] + uint64_t{size()[axis]} * group_[axis];
  };
  return Size{along(0), along(1) * along(2)};
}

void LaunchShape::cover(std::span<const Binding> bindings) {
  if (size_) return;
  const auto output =
      std::ranges::find_if(bindings, [](const Binding& b) { return b.slot.written; });
  if (output == bindings.end()) {
    fail(ErrorKind::InvalidArgument, "the kernel has no output to take a size from; give --{}",
         isGrid() ? "grid" : "domain");
  }
  Size area = indexedSize(program_, *output);
  if (isGrid()) {
    if (group_[1] == 1 && formOf(program_, output->slot) != SlotForm::Image) {
      area = {area.width * area.height, 1};
    }
    size_ = {groupsFor(area.width, group_[0]), groupsFor(area.height, group_[1]), 1};
    return;
  }
  // A pixel kernel that scatters has a thread for each element of its input.
  const Binding& first = bindings.front();
  if (output->slot.kind != il::SlotKind::Output && first.slot.kind == il::SlotKind::Input) {
    area = first.array.layout.size;
  }
  if (origin_[0] >= area.width || origin_[1] >= area.height) {
    fail(ErrorKind::InvalidArgument, "the origin {},{} lies outside the {} x {} elements",
         origin_[0], origin_[1], area.width, area.height);
  }
  size_ = {groupsFor(area.width - origin_[0], 1), groupsFor(area.height - origin_[1], 1), 1};
}

bool LaunchShape::contains(const il::Extent& thread) const {
  for (size_t axis = 0; axis < thread.size(); ++axis) {
    if (thread[axis] < origin_[axis]) return false;
    if ((thread[axis] - origin_[axis]) / group_[axis] >= size()[axis]) return false;
  }
  return true;
}

runtime::Event LaunchShape::launch(runtime::Context& context, const runtime::Module& module) const {
  if (isGrid()) return context.launch(module, runtime::Grid{size(), group_});
  return context.launch(module, runtime::Domain{origin_[0], origin_[1], size()[0], size()[1]});
}

std::string LaunchShape::describe() const {
  if (isGrid()) {
    const bool one = size() == il::Extent{1, 1, 1};
    return fmt::format("{} group{} of {}", showExtent(size()), one ? "" : "s", showExtent(group_));
  }
  const std::string area = fmt::format("{} x {}", size()[0], size()[1]);
  return origin_ == il::Extent{} ? area
                                 : fmt::format("{} from {},{}", area, origin_[0], origin_[1]);
}

std::string showExtent(const il::Extent& extent) {
  if (extent[2] != 1) return fmt::format("{} x {} x {}", extent[0], extent[1], extent[2]);
  return extent[1] != 1 ? fmt::format("{} x {}", extent[0], extent[1]) : std::to_string(extent[0]);
}

}  // namespace ilium::cli
