// Sampling, loads and size queries.
#include <cmath>

#include "lower/families.h"
#include "lower/numbers.h"

namespace ilium::lower {
namespace {

using il::Dimensions;
using il::Opcode;
using il::Wrap;

unsigned axesOf(Dimensions dimensions) { return il::isRow(dimensions) ? 1 : 2; }

/// The remainder that has the sign of `period`, which is positive.
Value floorModulo(Builder& build, Value value, Value period) {
  Value isNegative = build.with(Op::SLt, value, 0);
  Value rest = build(Op::URem, build.select(isNegative, build.invert(value), value), period);
  return build.select(isNegative, build(Op::IAdd, period, build.invert(rest)), rest);
}

class Sampling {
 public:
  Sampling(Context& context, const Operation& operation)
      : build_(context.build),
        operation_(operation),
        suffixes_(operation.suffixes()),
        resource_(context.declarations.resources.at(suffixes_.id)),
        sampler_(context.specialization.samplers.at(suffixes_.sampler)),
        image_(context.imageOf(il::SlotKind::Input, suffixes_.id)),
        axes_(axesOf(resource_.dimensions)) {}

  Components lower() {
    const bool gathers = operation_.opcode() == Opcode::Fetch4 ||
                         operation_.opcode() == Opcode::Fetch4Po || sampler_.fetch4;
    for (unsigned axis = 0; axis < axes_; ++axis) {
      gathers || sampler_.linear ? locateFootprint(axis) : locateTexel(axis);
    }
    if (gathers) {
      const unsigned channel = suffixes_.channel;
      return {texel(0, 1)[channel], texel(1, 1)[channel], texel(1, 0)[channel],
              texel(0, 0)[channel]};
    }
    if (!sampler_.linear) return texel(0, 0);
    const auto row = [&](uint32_t y) { return blend(texel(0, y), texel(1, y), weights_[0]); };
    return axes_ == 1 ? row(0) : blend(row(0), row(1), weights_[1]);
  }

 private:
  Value sizeOf(unsigned axis) const { return axis == 0 ? image_.width() : image_.height(); }

  Value inTexels(unsigned axis) {
    Value coordinate = operation_.sources[0][axis];
    if (!suffixes_.normalized.value_or(resource_.normalized)) return coordinate;
    return build_(Op::FMul, coordinate, build_(Op::SToF, sizeOf(axis)));
  }

  Value moved(Value coordinate, float distance) {
    return distance == 0 ? coordinate : build_(Op::FAdd, coordinate, build_.f32(distance));
  }

  void locateTexel(unsigned axis) {
    const float whole = std::floor(suffixes_.texelOffset[axis]);
    Value coordinate = moved(inTexels(axis), suffixes_.texelOffset[axis] - whole);
    corner_[axis] = build_(Op::FToS, build_(Op::Floor, coordinate));
    offsets_[axis] = build_.u32(static_cast<int32_t>(whole));
  }

  void locateFootprint(unsigned axis) {
    Value coordinate = moved(moved(inTexels(axis), -0.5F), suffixes_.texelOffset[axis]);
    Value whole = build_(Op::Floor, coordinate);
    Value steps = build_(Op::FMul, build_.subtractFloat(coordinate, whole), build_.f32(256));
    weights_[axis] = build_(Op::FDiv, build_(Op::Floor, steps), build_.f32(256));
    corner_[axis] = build_(Op::FToS, whole);
    offsets_[axis] = operation_.opcode() == Opcode::Fetch4Po
                         ? signExtend(build_, operation_.sources[1][axis], 6)
                         : build_.u32(0);
  }

  /// Applies the wrap mode, short of the final clamp or border.
  Value wrap(unsigned axis, uint32_t step) {
    const Wrap mode = sampler_.wrap[axis];
    Value offset = build_.with(Op::IAdd, offsets_[axis], step);
    Value index = corner_[axis];
    if (mode == Wrap::Repeat || mode == Wrap::MirroredRepeat) {
      Value period = build_.with(Op::IMul, sizeOf(axis), mode == Wrap::Repeat ? 1 : 2);
      index = floorModulo(build_, index, period);
      if (!offset->isConstant(0))
        index = floorModulo(build_, build_(Op::IAdd, index, offset), period);
      if (mode == Wrap::Repeat) return index;
      return build_(Op::UMin, index, build_(Op::IAdd, period, build_.invert(index)));
    }
    constexpr int32_t kFar = INT32_MAX - 256;  // Leaves room to add any offset.
    if (offset->facts.max > 0) index = build_.with(Op::SMin, index, kFar);
    if (offset->facts.min < 0) index = build_.with(Op::SMax, index, static_cast<uint32_t>(-kFar));
    index = build_(Op::IAdd, index, offset);
    const bool mirrors = mode == Wrap::MirrorClampToEdge || mode == Wrap::MirrorClampToBorder;
    return mirrors ? build_(Op::SMax, index, build_.invert(index)) : index;
  }

  Components texel(uint32_t stepX, uint32_t stepY) {
    const std::array<Value, 2> index = {wrap(0, stepX), axes_ == 2 ? wrap(1, stepY) : nullptr};
    const Components channels = image_.load(
        axes_ == 2 ? image_.at(index[0], index[1]) : build_.linear(index[0], image_.width()),
        ir::Bounds::Clamped);
    Value inside = build_.boolean(true);
    for (unsigned axis = 0; axis < axes_; ++axis) {
      const Wrap mode = sampler_.wrap[axis];
      if (mode != Wrap::ClampToBorder && mode != Wrap::MirrorClampToBorder) continue;
      inside = build_(Op::And, inside, build_(Op::ULt, index[axis], sizeOf(axis)));
    }
    return forComponents(kAllComponents, [&](unsigned component) {
      return build_.select(inside, channels[component], build_.u32(sampler_.border[component]));
    });
  }

  Components blend(const Components& from, const Components& to, Value weight) {
    return forComponents(operation_.wanted, [&](unsigned component) {
      return build_(Op::FAdd, from[component],
                    build_(Op::FMul, build_.subtractFloat(to[component], from[component]), weight));
    });
  }

  Builder& build_;
  const Operation& operation_;
  const il::Suffixes& suffixes_;
  const il::ResourceDeclaration& resource_;
  const il::Sampler& sampler_;
  Image image_;
  unsigned axes_;
  std::array<Value, 2> corner_ = {}, offsets_ = {}, weights_ = {};
};

Components lowerLoad(Context& context, const Operation& operation) {
  const il::Suffixes& suffixes = operation.suffixes();
  const Dimensions dimensions = context.declarations.resources.at(suffixes.id).dimensions;
  Components coordinates = operation.sources[0];
  const unsigned axes = dimensions == Dimensions::ThreeD ? 3 : axesOf(dimensions);
  for (unsigned axis = 0; axis < axes; ++axis) {
    const auto offset = static_cast<int32_t>(std::floor(suffixes.texelOffset[axis]));
    coordinates[axis] =
        context.build.with(Op::IAdd, coordinates[axis], static_cast<uint32_t>(offset));
  }
  const Image image = context.imageOf(il::SlotKind::Input, suffixes.id);
  return image.load(image.at(coordinates, dimensions), ir::Bounds::Checked);
}

Components lowerResInfo(Context& context, const Operation& operation) {
  Builder& build = context.build;
  const il::Suffixes& suffixes = operation.suffixes();
  const Image image =
      context.imageOf(suffixes.uav ? il::SlotKind::Uav : il::SlotKind::Input, suffixes.id);
  const Dimensions dimensions = suffixes.uav
                                    ? context.declarations.uavs.at(suffixes.id).dimensions
                                    : context.declarations.resources.at(suffixes.id).dimensions;
  const bool isVolume = dimensions == Dimensions::ThreeD || dimensions == Dimensions::TwoDArray;
  const Components sizes = {dimensions == Dimensions::Buffer ? image.elementCount() : image.width(),
                            axesOf(dimensions) == 2
                                ? image.height()
                                : build.u32(dimensions == Dimensions::OneDArray ? 1 : 0),
                            build.u32(isVolume ? 1 : 0), build.u32(1)};
  Value hasLevel = build.with(Op::IEq, operation.sources[0][0], 0);
  return forComponents(kAllComponents, [&](unsigned component) {
    Value size =
        component == 3 ? sizes[component] : build.select(hasLevel, sizes[component], build.u32(0));
    return suffixes.integerResult ? size : build(Op::UToF, size);
  });
}

Value lowerBufInfo(Context& context, const il::Suffixes& suffixes) {
  if (!suffixes.uav) return context.imageOf(il::SlotKind::Input, suffixes.id).elementCount();
  const il::BufferDeclaration& uav = context.declarations.uavs.at(suffixes.id);
  if (uav.kind == il::BufferKind::Typed)
    return context.imageOf(il::SlotKind::Uav, suffixes.id).elementCount();
  return context.memoryOf(il::SlotKind::Uav, suffixes.id)
      .count(uav.kind == il::BufferKind::Structured ? uav.stride : 1);
}

}  // namespace

Components lowerTexture(Context& context, const Operation& operation) {
  switch (operation.opcode()) {
    case Opcode::Load: return lowerLoad(context, operation);
    case Opcode::ResInfo: return lowerResInfo(context, operation);
    case Opcode::BufInfo: return broadcast(lowerBufInfo(context, operation.suffixes()));
    default: return Sampling(context, operation).lower();
  }
}

}  // namespace ilium::lower
