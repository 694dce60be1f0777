// The shapes of results.
#include <algorithm>

#include "binding/output_types.h"

namespace ilium::binding {
namespace {

/// The input that a new buffer is like, since the kernel walks through both in step.
const Operand* bufferModel(const Plan& plan, const Operand& output) {
  if (output.parameter->isFormatted()) return firstDataInput(plan, true);
  const Operand* model = plan.lengthModel;
  const bool isInStep = model != nullptr && output.footprint().isLinear() &&
                        model->footprint().groupStride(plan.launch.group) ==
                            output.footprint().groupStride(plan.launch.group);
  return isInStep && !model->parameter->isFormatted() ? model : nullptr;
}

/// In bytes or in elements, as the footprint counts.
std::optional<uint64_t> reachedLength(const Plan& plan, const Footprint& footprint) {
  const auto& [size, origin, group] = plan.launch;
  const uint64_t groupThreads = uint64_t{group[0]} * group[1] * group[2];
  const uint64_t inGroup = footprint.perLocalId * (groupThreads - 1) + footprint.end;
  if (!footprint.isBounded || footprint.reach == Reach::Anywhere) return std::nullopt;
  if (footprint.reach == Reach::Fixed || footprint.reach == Reach::None) return inGroup;
  const uint64_t groups =
      footprint.isFlat ? uint64_t{size[0]} * size[1] * size[2] : uint64_t{origin[0]} + size[0];
  const uint64_t stride = footprint.groupStride(group);
  if (groups == 0) return 0;
  if (footprint.perGroup != 0) return (groups - 1) * stride + std::max(stride, inGroup);
  uint64_t threads = groups * stride / footprint.perThread;
  const Operand* model = plan.lengthModel;
  if (model != nullptr && model->footprint().perGroup == 0 &&
      (plan.isDefaultSize || model->footprint().reach == Reach::Own)) {
    threads = model->threads();
  }
  return (threads - 1) * footprint.perThread + std::max<uint64_t>(footprint.perThread, inGroup);
}

void shapeNewBuffer(const Plan& plan, Operand& output) {
  const Operand* model = bufferModel(plan, output);
  const auto [type, channels] = newElement(plan, output, model);
  Array& array = output.array.emplace(Array{type});
  Size size = output.argument->size.value_or(Size{});
  output.layout.channels = channels;
  if (!output.argument->size) {
    const std::optional<uint64_t> length = reachedLength(plan, output.footprint());
    if (!length) {
      refuse("the kernel's addresses do not show the size of {}; {}", output.name(),
             phrase(plan.front.wording.giveShape, *output.parameter));
    }
    const bool isFormatted = output.parameter->isFormatted();
    uint64_t count = isFormatted ? *length * channels : divideUp(*length, type.bytes());
    // A last thread with only part of its data has only that much to give.
    const bool isLikeModel =
        model != nullptr && model == plan.lengthModel && model->footprint().reach == Reach::Own &&
        output.footprint().reach == Reach::Own && model->scalar.bits == type.bits;
    if (isLikeModel && !isFormatted) count = model->array->count();
    if (model != nullptr && model->array->count() == count && model->layout.channels == channels) {
      array.shape = model->array->shape;
      array.parts = model->array->parts;
      output.layout = model->layout;
      if (array.parts == 1 || type.isFloat()) return;
      array.parts = 1;
    }
    size = {divideUp(count, channels), 1};
  }
  output.layout.size = size;
  array.shape = {size.width};
  if (size.height > 1) array.shape = {size.height, size.width, channels};
  if (size.height == 1 && channels > 1) array.shape.push_back(channels);
}

void shapeNewImage(const Plan& plan, Operand& output) {
  const Operand* model = plan.imageModel != nullptr ? plan.imageModel : firstDataInput(plan, true);
  const auto [type, channels] = newElement(plan, output, model);
  const auto& [extent, origin, group] = plan.launch;
  Size size = {origin[0] + uint64_t{extent[0]} * group[0],
               origin[1] + uint64_t{extent[1]} * group[1]};
  if (plan.imageModel != nullptr &&
      (!plan.isPixel() || (plan.options.origin && model->area().contains(size)))) {
    size = model->area();
  }
  if (output.footprint().reach == Reach::Transposed) std::swap(size.width, size.height);
  size = output.argument->size.value_or(size);
  output.layout = {size, channels};

  Array& array = output.array.emplace(Array{type, {size.height, size.width}});
  const bool keepsChannels = model != nullptr && model->layout.channels == channels;
  if (keepsChannels && type.isFloat() && type.bits >= 32) array.parts = model->array->parts;
  const bool isRowOfVectors =
      keepsChannels && model->parameter->form == il::SlotForm::Row && model->layout.hasChannelAxis;
  if (keepsChannels && model->size() == size && array.parts == model->array->parts &&
      !isRowOfVectors) {
    if (!plan.imageShape.empty()) {
      array.shape = plan.imageShape;
      return;
    }
    if (!model->stretched && !model->argument->size &&
        model->parameter->form == il::SlotForm::Image) {
      array.shape = model->array->shape;
      return;
    }
    if (size.height == 1 && model->array->shape.size() == 1 && channels == array.parts) {
      array.shape = {size.width};
      return;
    }
  }
  if (channels != array.parts || model == nullptr || model->layout.hasChannelAxis ||
      !keepsChannels) {
    array.shape.push_back(channels / array.parts);
  }
}

/// Checks that it has room for every pixel, and notes whether they write all of it.
void fitToDomain(const Plan& plan, Operand& output) {
  const auto& [extent, origin, group] = plan.launch;
  const Size reached = {uint64_t{origin[0]} + extent[0], uint64_t{origin[1]} + extent[1]};
  if (extent[0] != 0 && extent[1] != 0 && !output.size().contains(reached)) {
    fail(ErrorKind::InvalidArgument,
         "{} has {} x {} elements, but the kernel writes {} x {}; make it larger, or give {}",
         output.name(), output.size().width, output.size().height, reached.width, reached.height,
         plan.front.wording.domain);
  }
  output.isFilled = plan.compiled.alwaysWrites(output.slot().number) &&
                    output.size() == Size{extent[0], extent[1]};
}

/// Keeps the last group's spare threads out of a longer buffer, and refuses totals that are too
/// few.
void fitToData(const Plan& plan, Operand& output) {
  const Reach reach = output.footprint().reach;
  const std::optional<uint64_t> reached = reachedLength(plan, output.footprint());
  if (!reached || plan.lengthModel == nullptr) return;
  if (reach == Reach::Own && !output.slot().read) output.reachedBytes = reached;
  if (reach == Reach::Fixed && output.slot().read && output.length() < *reached) {
    fail(ErrorKind::InvalidArgument,
         "{} has {} values, but the kernel updates {}; give more, or run it all the same with {}",
         output.name(), output.array->count(), divideUp(*reached, output.scalar.bytes()),
         plan.isPixel() ? plan.front.wording.domain : plan.front.wording.grid);
  }
}

}  // namespace

uint64_t statedLength(const Plan& plan, const Operand& operand) {
  const auto [type, channels] = newElement(plan, operand, bufferModel(plan, operand));
  const uint64_t elements = operand.argument->size->elements();
  return operand.parameter->isFormatted() ? elements : elements * channels * type.bytes();
}

void shapeOutputs(Plan& plan) {
  for (Operand& output : plan.operands) {
    if (!output.slot().written || output.parameter->form == il::SlotForm::Internal) continue;
    if (!output.array) {
      output.isNew = true;
      (output.footprint().isPositional ? shapeNewImage : shapeNewBuffer)(plan, output);
      output.scalar = output.array->scalar;
    } else if (plan.isDefaultSize && output.parameter->form == il::SlotForm::Memory) {
      fitToData(plan, output);
    }
    if (output.slot().kind == il::SlotKind::Output) fitToDomain(plan, output);
  }
}

}  // namespace ilium::binding
