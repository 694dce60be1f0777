// The types and shapes of results.
#include <algorithm>

#include "binding/numbers.h"

namespace ilium::binding {
namespace {

struct ResultType {
  Scalar scalar;
  bool eitherSign = false;
  bool isBits = false;    ///< The words have no one type, so their bits pass.
  bool isCopied = false;  ///< The scalar is that of an input.
};

/// The first input that is an array of data, as opposed to constants.
const Operand* firstDataInput(const Plan& plan, bool formattedOnly) {
  const auto found = std::ranges::find_if(plan.operands, [&](const Operand& operand) {
    return operand.isInput() && !operand.parameter->isConstant() &&
           (operand.parameter->isFormatted() || !formattedOnly);
  });
  return found == plan.operands.end() ? nullptr : &*found;
}

/// Where no instruction decides, integer results have the sign of the integer inputs.
bool resultsAreUnsigned(const Plan& plan, il::Traits written) {
  bool hasUnsigned = written.has(il::Traits::kMostlyUnsigned);
  for (const Operand& operand : plan.operands) {
    if (!operand.isInput() || operand.parameter->isConstant()) continue;
    if (operand.scalar.encoding == il::Encoding::Sint) return false;
    hasUnsigned |= operand.scalar.encoding == il::Encoding::Uint && operand.scalar.bits >= 32;
  }
  return hasUnsigned;
}

/// Whether an integer result may fall outside the range of `holder`, to judge by the inputs' signs.
bool inputsRuleOut(const Plan& plan, Scalar holder, unsigned resultBits) {
  return std::ranges::any_of(plan.operands, [&](const Operand& input) {
    if (!input.isInput() || input.parameter->isConstant() || !input.scalar.isInteger())
      return false;
    const Array& array = *input.array;
    if (holder.encoding == il::Encoding::Sint) {
      return input.scalar == Scalar{il::Encoding::Uint, resultBits} && holder.bits == resultBits;
    }
    if (input.scalar.encoding == il::Encoding::Uint || array.scalar.encoding == il::Encoding::Uint)
      return false;
    // A list is signed only if it has a negative number.
    const bool isList = input.isList || input.argument->numbers;
    return !isList || convertValues(array.scalar, array.data, holder, nullptr, array.count(),
                                    Rounding::Any) < array.count();
  });
}

/// Whether formats give two images' channels one type in a register, and one holds the other's
/// values.
bool widenAlike(const Operand& a, const Operand& b) {
  return a.parameter->isFormatted() && b.parameter->isFormatted() &&
         a.scalar.isInteger() == b.scalar.isInteger() &&
         std::max(a.scalar.bits, b.scalar.bits) <= 32 &&
         (holdsEveryValue(a.scalar, b.scalar) || holdsEveryValue(b.scalar, a.scalar));
}

std::optional<ResultType> copiedType(const Plan& plan, const Operand& output) {
  const Operand* first = nullptr;
  for (const uint32_t position : output.parameter->copiedFrom) {
    const Operand& source = plan.operands[position];
    if (!source.isInput()) continue;
    const bool yields = first != nullptr && first->parameter->isConstant();
    if (first == nullptr || yields) first = &source;
    const bool isAlike = source.scalar == first->scalar ||
                         (output.parameter->isFormatted() && widenAlike(source, *first));
    if (isAlike && source.scalar.bits > first->scalar.bits) first = &source;
    if (isAlike || source.parameter->isConstant() || source.asBits || first->asBits) continue;
    refuse("the kernel moves both {} ({}) and {} ({}) into {}; give them one type, or {}",
           first->name(), first->scalar.name(), source.name(), source.scalar.name(), output.name(),
           phrase(plan.front.wording.passBits, *source.parameter));
  }
  if (first == nullptr) return std::nullopt;
  ResultType type = {first->scalar, false, first->asBits, true};
  // A format has widened each channel to a word, and only another format narrows it again.
  const bool isWidened = first->parameter->isFormatted() && type.scalar.bits < 32;
  const bool isNormalised = !type.scalar.isFloat() && !type.scalar.isInteger();
  if (isWidened && (!output.parameter->isFormatted() || (isNormalised && !first->asBits))) {
    type.scalar = type.scalar.isInteger() ? kInt32 : kFloat32;
  }
  if (!first->parameter->isFormatted() && output.parameter->isFormatted() &&
      type.scalar.bits < 32) {
    type = {.scalar = kUint32, .isBits = true};
  }
  return type;
}

ResultType resultType(const Plan& plan, const Operand& output, unsigned channels) {
  using il::Traits;
  const Parameter& parameter = *output.parameter;
  const bool isWide = parameter.traits.written[0].has(Traits::kDouble | Traits::kInteger64);
  const Traits written =
      parameter.writtenTraits(parameter.isFormatted() ? channels * (isWide ? 2 : 1) : 4);
  const il::ValueType type = written.type();
  if (type == il::ValueType::Packed) {
    const unsigned bytes = parameter.accessBytes == 0 ? 4 : parameter.accessBytes;
    return {.scalar = {il::Encoding::Uint, 8 * bytes}, .isBits = true};
  }
  if (type != il::ValueType::Unknown) {
    ResultType result = {.scalar = *scalarFor(written), .eitherSign = takesEitherSign(written)};
    if (result.scalar.isInteger() && result.eitherSign && resultsAreUnsigned(plan, written)) {
      result.scalar.encoding = il::Encoding::Uint;
    }
    return result;
  }
  std::optional<ResultType> copied =
      written.has(Traits::kCopied) ? copiedType(plan, output) : std::nullopt;
  if (copied && !written.has(Traits::kClasses)) return *copied;
  if (copied && copied->scalar.bits >= 32) return {.scalar = copied->scalar, .isBits = true};
  const Operand* model = firstDataInput(plan, false);
  const bool followsModel = model != nullptr && model->scalar.bits >= 32;
  return {.scalar = scalarFor(written).value_or(followsModel ? model->scalar : kFloat32),
          .isBits = true};
}

/// Whether the device can store such results straight into an array of that type.
bool storesDirectly(const Operand& output, const ResultType& result, Scalar holder) {
  if (holder == result.scalar) return true;
  if (result.isBits) return holder.bits < 64 || result.scalar.bits == 64;
  if (result.eitherSign && holder.isInteger() && result.scalar.isInteger()) {
    return holder.bits == result.scalar.bits;
  }
  const bool isNarrowFloat = !holder.isInteger() && holder.bits < 32;
  return output.parameter->isFormatted() && result.scalar == kFloat32 && isNarrowFloat;
}

[[noreturn]] void refuseHolder(const Plan& plan, const Operand& output, Scalar result,
                               Scalar holder) {
  const std::string remedy =
      output.argument->type ? "state a type of that kind, or none"
                            : fmt::format("give an array of {}, or {}", result.name(),
                                          phrase(plan.front.wording.passBits, *output.parameter));
  refuse("the kernel writes {} as {}, which {} cannot hold; {}", output.name(), result.name(),
         holder.name(), remedy);
}

/// Whether a copy in the type `written` can go back into `holder` by value.
bool convertsBack(const Operand& output, const ResultType& result, Scalar written, Scalar holder) {
  const bool movesBytes = result.isCopied && !output.parameter->isFormatted() && written.bits != 32;
  if (movesBytes || output.becomes || (result.isBits && !output.slot().read)) return false;
  return holdsEveryValue(holder, written) || (written == kFloat32 && holder.isFloat());
}

void fitGivenOutput(const Plan& plan, Operand& output) {
  const Scalar holder = output.array->scalar;
  const bool isRead = output.slot().read;
  ResultType result = resultType(plan, output, output.layout.channels);
  // The array's sign settles an open one. An array that is read too is itself the input that
  // counts.
  if (result.eitherSign && result.scalar.isInteger() && holder.isInteger()) {
    result.eitherSign = isRead || !inputsRuleOut(plan, holder, result.scalar.bits);
    if (result.eitherSign && holder.encoding == il::Encoding::Uint)
      result.scalar.encoding = holder.encoding;
  }

  if (isRead && output.scalar != holder) {
    if (result.eitherSign && holder.encoding == il::Encoding::Uint && output.scalar.isInteger()) {
      output.scalar.encoding = holder.encoding;
    }
  } else if (storesDirectly(output, result, holder) ||
             (isRead && output.parameter->contentTraits().type() <= il::ValueType::Packed)) {
    return;
  } else {
    output.scalar = result.scalar;
  }
  if (convertsBack(output, result, output.scalar, holder)) return;
  if (!plan.front.ownsArrays) refuseHolder(plan, output, output.scalar, holder);
  output.array = plan.converted(output, output.scalar);
}

/// The type and channels of a new array.
std::pair<ResultType, unsigned> newElement(const Plan& plan, const Operand& output,
                                           const Operand* model) {
  const Argument& argument = *output.argument;
  const Parameter& parameter = *output.parameter;
  unsigned channels =
      parameter.isFormatted() || parameter.slot.kind == il::SlotKind::Global ? 4 : 1;
  if (model != nullptr) channels = model->layout.channels;
  if (argument.isPicture && channels == 2) channels = 4;
  channels = argument.channels.value_or(channels);
  ResultType type = resultType(plan, output, channels);
  if (const std::optional<Scalar> stated = argument.type) {
    const bool convertsWrongly = parameter.isFormatted() && stated->bits < 32 && !type.isBits &&
                                 stated->isInteger() != type.scalar.isInteger();
    if (convertsWrongly) refuseHolder(plan, output, type.scalar, *stated);
    type = {*stated};
  }
  return {type, argument.channels.value_or(std::min(channels, 16 / type.scalar.bytes()))};
}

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
  Array& array = output.array.emplace(Array{type.scalar});
  Size size = output.argument->size.value_or(Size{});
  output.layout.channels = channels;
  if (!output.argument->size) {
    const std::optional<uint64_t> length = reachedLength(plan, output.footprint());
    if (!length) {
      refuse("the kernel's addresses do not show the size of {}; {}", output.name(),
             phrase(plan.front.wording.giveShape, *output.parameter));
    }
    const bool isFormatted = output.parameter->isFormatted();
    uint64_t count = isFormatted ? *length * channels : divideUp(*length, type.scalar.bytes());
    // A last thread with only part of its data has only that much to give.
    const bool isLikeModel =
        model != nullptr && model == plan.lengthModel && model->footprint().reach == Reach::Own &&
        output.footprint().reach == Reach::Own && model->scalar.bits == type.scalar.bits;
    if (isLikeModel && !isFormatted) count = model->array->count();
    if (model != nullptr && model->array->count() == count && model->layout.channels == channels) {
      array.shape = model->array->shape;
      array.parts = model->array->parts;
      output.layout = model->layout;
      if (array.parts == 1 || type.scalar.isFloat()) return;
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

  Array& array = output.array.emplace(Array{type.scalar, {size.height, size.width}});
  const bool keepsChannels = model != nullptr && model->layout.channels == channels;
  if (keepsChannels && type.scalar.isFloat() && type.scalar.bits >= 32)
    array.parts = model->array->parts;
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
  return operand.parameter->isFormatted() ? elements : elements * channels * type.scalar.bytes();
}

void fitGivenOutputs(Plan& plan) {
  for (Operand& output : plan.operands) {
    if (output.slot().written && output.array && !output.asBits) fitGivenOutput(plan, output);
  }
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
