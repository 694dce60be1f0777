// The domain or grid: the user's, or else the one that covers the data.
#include <algorithm>

#include "binding/broadcasting.h"
#include "runtime/specialization.h"
#include "support/numbers.h"

namespace ilium::binding {
namespace {

uint32_t launchExtent(uint64_t count) {
  if (count <= UINT32_MAX) return count;
  fail(ErrorKind::NotSupported, "{} elements are too many for one launch", count);
}

void checkOptions(Plan& plan) {
  const LaunchOptions& options = plan.options;
  const Wording& wording = plan.front.wording;
  const std::string& file = plan.program.fileName;
  if (plan.isPixel()) {
    if (options.grid || options.group) {
      refuse("{} is a pixel kernel, which takes {}, not {}", file, wording.domain,
             options.grid ? wording.grid : wording.group);
    }
    if (options.origin) plan.launch.origin = {(*options.origin)[0], (*options.origin)[1], 0};
    return;
  }
  if (options.domain || options.origin) {
    refuse("{} is a compute kernel, which takes {}, not {}", file, wording.grid,
           options.domain ? wording.domain : wording.origin);
  }
  if (!options.group && !plan.program.declarations.groupSize) {
    fail(ErrorKind::InvalidArgument, "{} declares no group size; give it with {}", file,
         wording.group);
  }
  plan.launch.group = runtime::resolveGroupSize(plan.program, options.group);
}

[[noreturn]] void refuseShapes(const Operand& first, const Operand& second) {
  fail(ErrorKind::InvalidArgument,
       "{} has the shape {} and {} has {}, but the kernel takes both at the same positions; give "
       "them one size, or shapes that broadcast",
       first.name(), showShape(first.array->shape), second.name(), showShape(second.array->shape));
}

/// Chooses the input that new images are to be like, and broadcasts the others to it.
void chooseImageModel(Plan& plan, bool sizeIsGiven) {
  const Operand* first = nullptr;
  bool shapesDiffer = false;
  for (const Operand& operand : plan.operands) {
    if (!isReadInPlace(plan, operand)) continue;
    if (first == nullptr) first = &operand;
    shapesDiffer |=
        operand.array->shape != first->array->shape || operand.layout.size != first->layout.size;
  }
  const std::optional<Axes> common = shapesDiffer ? broadcast(plan, nullptr) : std::nullopt;

  const auto rank = [&](const Operand& operand) {
    const Footprint& footprint = operand.footprint();
    const bool isUnread =
        footprint.reach == Reach::None && operand.slot().kind == il::SlotKind::Input;
    if (!operand.isInput() || (!footprint.isPositional && !isUnread)) return 0U;
    if (isUnread) return 1U;
    if (footprint.reach == Reach::Transposed) return 2U;
    if (!footprint.includesOwn) return 3U;
    if (!isReadInPlace(plan, operand)) return 4U;
    return (footprint.ignoresY ? 4U : 8U) + operand.layout.channels;
  };
  const auto best = std::ranges::max_element(plan.operands, {}, rank);
  if (best == plan.operands.end() || rank(*best) == 0) return;
  plan.imageModel = &*best;
  if (common) plan.imageShape = *common;
  if (!shapesDiffer || common || sizeIsGiven) return;
  for (const Operand& operand : plan.operands) {
    if (!isReadInPlace(plan, operand) || operand.size() == best->size()) continue;
    if (operand.footprint().ignoresY && operand.size().width == best->size().width) continue;
    refuseShapes(*best, operand);
  }
}

/// How many groups cover the buffers that threads reach by their number, if there are any.
std::optional<uint64_t> coverBuffers(Plan& plan, bool isBinding) {
  const auto groupsFor = [&](const Operand& operand) {
    return divideUp(operand.length(), operand.footprint().groupStride(plan.launch.group));
  };
  const auto rank = [&](const Operand& operand) {
    if (!operand.array || !operand.footprint().isLinear() || operand.parameter->isConstant()) {
      return std::pair<int, uint64_t>();
    }
    const bool isExactInput = operand.isInput() && operand.footprint().reach == Reach::Own;
    return isExactInput ? std::pair(2, operand.threads()) : std::pair(1, groupsFor(operand));
  };
  const auto best = std::ranges::max_element(plan.operands, {}, rank);
  if (best == plan.operands.end() || rank(*best).first == 0) return std::nullopt;
  const Operand& model = *best;
  plan.lengthModel = &model;
  for (const Operand& other : plan.operands) {
    if (!isBinding || rank(other).first == 0) continue;
    const bool bothOwn =
        model.footprint().reach == Reach::Own && other.footprint().reach == Reach::Own;
    const bool isShort = bothOwn ? other.threads() < model.threads()
                                 : other.slot().written && other.footprint().perGroup != 0 &&
                                       groupsFor(other) < groupsFor(model);
    if (!isShort) continue;
    fail(ErrorKind::InvalidArgument,
         "{} has {} values, which are too few for the {} of {}; give more, or say how much to run "
         "with {}",
         other.name(), other.array->count(), model.array->count(), model.name(),
         plan.isPixel() ? plan.front.wording.domain : plan.front.wording.grid);
  }
  return groupsFor(model);
}

/// The first given array that each thread writes at its own position.
const Operand* givenImageOutput(const Plan& plan) {
  const auto found = std::ranges::find_if(plan.operands, [](const Operand& operand) {
    return operand.slot().written && operand.footprint().isPositional &&
           (operand.array || operand.argument->size);
  });
  return found == plan.operands.end() ? nullptr : &*found;
}

std::optional<Size> areaOfImages(Plan& plan) {
  const Operand* output = givenImageOutput(plan);
  if (output == nullptr) {
    return plan.imageModel != nullptr ? std::optional(plan.imageModel->area()) : std::nullopt;
  }
  if (!output->array) return output->argument->size;
  const auto isSmaller = [&](const Operand& operand) {
    return isReadInPlace(plan, operand) && !operand.size().contains(output->size());
  };
  if (std::ranges::any_of(plan.operands, isSmaller)) broadcast(plan, output);
  return output->area();
}

/// No input may be clamped to fill the area, unless it has a side of 1 and the user chose the area.
void requireInputsToFill(Plan& plan, Size area, bool isChosen) {
  for (Operand& operand : plan.operands) {
    const bool isTransposed = operand.isInput() && operand.footprint().reach == Reach::Transposed &&
                              !plan.hasOwnEdges(*operand.parameter);
    if ((!isReadInPlace(plan, operand) && !isTransposed) || area.elements() == 0) continue;
    Size size = operand.size();
    Size needed = {area.width, operand.footprint().ignoresY ? 1 : area.height};
    if (isTransposed) std::swap(needed.width, needed.height);
    if (size.contains(needed)) continue;
    if (isChosen && !operand.slot().written) {
      if (size.width == 1) size.width = needed.width;
      if (size.height == 1) size.height = needed.height;
      operand.stretched = size;
      if (size.contains(needed)) continue;
    }
    fail(ErrorKind::InvalidArgument,
         "{} has {} x {} elements, but the kernel reads it at each of {} x {}; make the sizes "
         "agree, "
         "or name a way of wrapping, such as clamp, in {}",
         operand.name(), operand.layout.size.width, operand.layout.size.height, needed.width,
         needed.height, plan.front.wording.sampler);
  }
}

[[noreturn]] void askForSize(const Plan& plan) {
  const Wording& wording = plan.front.wording;
  if (!plan.isPixel()) {
    refuse("the kernel's addresses do not show how many groups cover the data, so it needs {}",
           wording.grid);
  }
  const auto output = std::ranges::find_if(plan.operands, [](const Operand& operand) {
    return operand.slot().kind == il::SlotKind::Output && operand.slot().written;
  });
  if (output == plan.operands.end()) {
    refuse("the kernel's addresses do not show what it is to run over; give {}", wording.domain);
  }
  refuse("there is no input that shows the size of {}; give {}, or {}", output->name(),
         wording.domain, phrase(wording.giveShape, *output->parameter));
}

void chooseDomain(Plan& plan) {
  LaunchSize& launch = plan.launch;
  const auto [x, y, z] = launch.origin;
  if (plan.options.domain) {
    launch.size = {(*plan.options.domain)[0], (*plan.options.domain)[1], 1};
    coverBuffers(plan, false);
    return requireInputsToFill(plan, {uint64_t{x} + launch.size[0], uint64_t{y} + launch.size[1]},
                               true);
  }
  std::optional<Size> area = areaOfImages(plan);
  if (!area && !plan.signature.usesY) {
    if (const auto threads = coverBuffers(plan, true)) area = {*threads, 1};
  }
  if (!area) askForSize(plan);
  if (plan.options.origin && (x >= area->width || y >= area->height)) {
    fail(ErrorKind::InvalidArgument, "the origin {},{} lies outside the {} x {} elements", x, y,
         area->width, area->height);
  }
  const Operand* output = givenImageOutput(plan);
  requireInputsToFill(plan, *area, output != nullptr && !output->array);
  launch.size = {launchExtent(area->width - x), launchExtent(area->height - y), 1};
}

[[noreturn]] void refuseSpareThreads(const Plan& plan, const Operand& data) {
  fail(ErrorKind::InvalidArgument,
       "{} does not fill the grid's last group, and the zeros beyond its end could change the "
       "result at line {} of {}; pad it to whole groups, have the kernel compare its position with "
       "a length, or accept the zeros by giving {}",
       data.name(), plan.signature.bounded->effects().line, plan.program.fileName,
       plan.front.wording.grid);
}

/// Keeps what lies beyond the data from changing a result, or else refuses the call.
void boundSpareThreads(Plan& plan) {
  const BoundedKernel* bounded = plan.signature.bounded.get();
  if (bounded == nullptr) return;
  const auto& [size, origin, group] = plan.launch;
  const Operand* model = plan.lengthModel;
  for (const Operand& operand : plan.operands) {
    const bool isData =
        operand.isInput() && operand.footprint().isLinear() && !operand.parameter->isConstant();
    if (isData && model != nullptr && !model->isInput()) model = &operand;
  }
  if (model == nullptr) {
    model = plan.imageModel != nullptr ? plan.imageModel : givenImageOutput(plan);
    const Size reached = {uint64_t{size[0]} * group[0], uint64_t{size[1]} * group[1]};
    if (model != nullptr && model->array && !model->area().contains(reached)) {
      refuseSpareThreads(plan, *model);
    }
    return;
  }
  const Footprint& footprint = model->footprint();
  const uint64_t groups = uint64_t{size[0]} * (footprint.isFlat ? uint64_t{size[1]} * size[2] : 1);
  const uint64_t length = model->length();
  if (length == 0 || length >= groups * footprint.groupStride(group)) return;

  const SpareEffects& effects = bounded->effects();
  const bool isInOneRow =
      footprint.isFlat || (group[1] * group[2] == 1 && size[1] == 1 && size[2] == 1);
  const bool endsEarly = effects.canEndEarly && footprint.reach == Reach::Own && isInOneRow &&
                         length % footprint.perThread == 0 && model->threads() < UINT32_MAX;
  const bool skipsAtomics = !effects.atomics.empty() && length < UINT32_MAX &&
                            &plan.operands[effects.atomics.begin()->second.slot] == model;
  if (!bounded->boundsBuffer() || (!endsEarly && !skipsAtomics)) refuseSpareThreads(plan, *model);
  DataBounds& bounds = plan.bounds.emplace();
  if (endsEarly) bounds.threads = model->threads();
  if (skipsAtomics) bounds.bytes = length;
}

[[noreturn]] void refuseUnreached(const Plan& plan, const Operand& input, std::string_view cause) {
  fail(ErrorKind::InvalidArgument,
       "the kernel would reach only part of {}, since {}; give less data, or say how much to run "
       "with {}",
       input.name(), cause, plan.front.wording.grid);
}

void takeDeclaredGrid(Plan& plan) {
  constexpr std::string_view kCause = "it declares too few groups";
  const auto& [size, origin, group] = plan.launch;
  const std::optional<uint64_t> needed = coverBuffers(plan, false);
  const Operand* model = plan.lengthModel;
  if (needed && model->isInput() &&
      *needed > size[0] * (model->footprint().isFlat ? uint64_t{size[1]} * size[2] : 1)) {
    refuseUnreached(plan, *model, kCause);
  }
  const Size reached = {uint64_t{size[0]} * group[0], uint64_t{size[1]} * group[1]};
  if (plan.imageModel != nullptr && !reached.contains(plan.imageModel->area())) {
    refuseUnreached(plan, *plan.imageModel, kCause);
  }
}

/// For a kernel whose groups all do the same.
void requireOneGroupToReachInputs(const Plan& plan) {
  const il::Extent& group = plan.launch.group;
  const int64_t threads = int64_t{group[0]} * group[1] * group[2];
  for (const Operand& operand : plan.operands) {
    const Footprint& footprint = operand.footprint();
    if (!operand.isInput() || operand.parameter->isConstant()) continue;
    const bool isStrided = footprint.reach == Reach::Fixed && footprint.perLocalId != 0;
    const uint64_t reached = isStrided ? footprint.perLocalId * (threads - 1) +
                                             std::max(footprint.end, footprint.perLocalId)
                                       : footprint.loadedByLocalId * threads;
    const uint64_t length =
        operand.parameter->isFormatted() ? operand.size().elements() : operand.length();
    if (reached != 0 && length > reached) {
      refuseUnreached(plan, operand, "it finds its data by the thread's number within one group");
    }
  }
}

void coverData(Plan& plan) {
  LaunchSize& launch = plan.launch;
  if (const std::optional<Size> area = areaOfImages(plan)) {
    requireInputsToFill(plan, *area, false);
    launch.size = {launchExtent(divideUp(area->width, launch.group[0])),
                   launchExtent(divideUp(area->height, launch.group[1])), 1};
    return;
  }
  std::optional<uint64_t> groups = coverBuffers(plan, true);
  // With no array to cover, the size that was stated for a new one will do.
  for (const Operand& operand : plan.operands) {
    if (groups || operand.array || !operand.argument->size || !operand.footprint().isLinear())
      continue;
    groups = divideUp(statedLength(plan, operand), operand.footprint().groupStride(launch.group));
  }
  if (plan.signature.needsOneGroup) groups = 1;
  if (!groups || plan.signature.usesY) askForSize(plan);
  launch.size = {launchExtent(*groups), 1, 1};
}

void chooseGrid(Plan& plan, const std::optional<il::Extent>& given) {
  if (given) plan.launch.size = *given;
  if (plan.options.grid) {
    coverBuffers(plan, false);
    return;
  }
  (given ? takeDeclaredGrid : coverData)(plan);
  if (plan.signature.needsOneGroup) requireOneGroupToReachInputs(plan);
  boundSpareThreads(plan);
}

}  // namespace

void chooseLaunchSize(Plan& plan) {
  checkOptions(plan);
  const std::optional<il::Extent> given =
      plan.isPixel() ? plan.options.domain
                     : (plan.options.grid ? plan.options.grid : plan.program.declarations.gridSize);
  plan.isDefaultSize = !given;
  chooseImageModel(plan, given.has_value());
  if (plan.isPixel()) {
    chooseDomain(plan);
  } else {
    // An unread input has a shape, but says nothing about the grid.
    if (plan.imageModel != nullptr && !plan.imageModel->footprint().isPositional) {
      plan.imageModel = nullptr;
    }
    chooseGrid(plan, given);
  }
  findGreyInputs(plan);
}

}  // namespace ilium::binding
