#include "binding/broadcasting.h"

#include <algorithm>

namespace ilium::binding {
namespace {

/// Its shape, in which a third axis, and only that, is the channels.
Axes imageAxes(const Operand& operand) {
  const Layout& layout = operand.layout;
  const Argument& argument = *operand.argument;
  const bool isRestated = argument.channels || argument.size;
  if (!isRestated && operand.parameter->form == il::SlotForm::Image) return operand.array->shape;
  const uint64_t channels = std::max(layout.channels / operand.array->parts, 1U);
  if (channels > 1 || layout.hasChannelAxis)
    return {layout.size.height, layout.size.width, channels};
  if (layout.size.height > 1) return {layout.size.height, layout.size.width};
  return {layout.size.width};
}

bool broadcastInto(Axes& common, Axes axes) {
  if (axes.size() > common.size()) std::swap(axes, common);
  axes.insert(axes.begin(), common.size() - axes.size(), 1);
  for (size_t axis = 0; axis < common.size(); ++axis) {
    if (common[axis] == 1) common[axis] = axes[axis];
    if (axes[axis] != 1 && axes[axis] != common[axis]) return false;
  }
  return true;
}

/// Of an array whose axes stand for the last of `rank`.
Layout alignedLayout(Axes axes, size_t rank, unsigned parts) {
  axes.insert(axes.begin(), std::max<size_t>(rank, 2) - axes.size(), 1);
  return {{axes[1], axes[0]}, static_cast<unsigned>(rank == 3 ? axes[2] : 1) * parts, rank == 3};
}

/// Whether it is (height, width), and another input has that size and channels too.
bool isBesideColour(const Plan& plan, const Operand& table) {
  return imageAxes(table).size() == 2 &&
         std::ranges::any_of(plan.operands, [&](const Operand& other) {
           return isReadInPlace(plan, other) && imageAxes(other).size() == 3 &&
                  other.layout.size == table.layout.size;
         });
}

/// NumPy aligns the last axes. As `pictures`, a table beside a colour image has one channel
/// instead.
std::optional<Axes> broadcastAxes(Plan& plan, const Operand* output, bool pictures) {
  struct Input {
    Operand& operand;
    Axes axes;
    bool isTable;
  };
  std::vector<Input> inputs;
  Axes common = output != nullptr ? imageAxes(*output) : Axes{};
  for (Operand& operand : plan.operands) {
    if (!isReadInPlace(plan, operand)) continue;
    Input input = {operand, imageAxes(operand), pictures && isBesideColour(plan, operand)};
    if (input.isTable) input.axes.push_back(1);
    if (!broadcastInto(common, input.axes)) return {};
    inputs.push_back(std::move(input));
  }
  if (common.size() == 3 && common[2] > 4) return {};
  const Size size = alignedLayout(common, common.size(), 1).size;
  const auto wouldGrow = [&](const Operand& operand) {
    const bool takesPart = &operand == output || isReadInPlace(plan, operand);
    return takesPart && operand.slot().written && operand.layout.size != size;
  };
  if (std::ranges::any_of(plan.operands, wouldGrow)) return {};
  for (auto& [operand, axes, isTable] : inputs) {
    if (operand.slot().written) continue;
    if (!isTable) operand.layout = alignedLayout(axes, common.size(), operand.array->parts);
    operand.stretched = operand.layout.size == size ? std::nullopt : std::optional(size);
  }
  return common;
}

}  // namespace

bool isReadInPlace(const Plan& plan, const Operand& operand) {
  return operand.isInput() && operand.footprint().includesOwn && operand.slot().read &&
         !plan.hasOwnEdges(*operand.parameter);
}

std::optional<Axes> broadcast(Plan& plan, const Operand* output) {
  // Where both readings fit, as for (3, 3) and (3, 3, 3), a table beside colours is grey.
  const bool hasColour = std::ranges::any_of(plan.operands, [&](const Operand& operand) {
    return isReadInPlace(plan, operand) && operand.layout.channels >= 3;
  });
  std::optional<Axes> common = broadcastAxes(plan, output, hasColour);
  return common ? common : broadcastAxes(plan, output, !hasColour);
}

void findGreyInputs(Plan& plan) {
  const auto isColour = [](const Operand& operand) {
    return operand.isInput() && operand.footprint().isPositional && operand.layout.channels >= 3;
  };
  for (Operand& operand : plan.operands) {
    if (!operand.isInput() || !operand.parameter->isFormatted() || operand.slot().written ||
        operand.layout.channels != 1 || operand.argument->channels || operand.scalar.bits > 32) {
      continue;
    }
    // A table of flags or of indices is no picture, and fills all four components.
    const bool isMask =
        operand.array->scalar.isBool ||
        operand.parameter->traits.read.has(il::Traits::kInteger | il::Traits::kTested);
    const bool isTable = !isMask && operand.array->shape.size() == 2 &&
                         !operand.layout.hasChannelAxis && operand.footprint().isPositional;
    operand.isGrey =
        operand.argument->isPicture || (isTable && std::ranges::any_of(plan.operands, isColour));
  }
}

}  // namespace ilium::binding
