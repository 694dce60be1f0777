#include "lower/thread_ids.h"

namespace ilium::lower {
namespace {

using il::RegisterFile;
using Kind = ir::Argument::Kind;

Value sizeOfLaunch(Builder& build, unsigned axis) { return build.argument({Kind::Size, 0, axis}); }

Value offsetInDomain(Builder& build, unsigned axis) {
  return build(Op::ISub, build.position(axis), build.argument({Kind::Origin, 0, axis}));
}

Value centreOf(Builder& build, Value pixel) {
  return build(Op::FAdd, build(Op::SToF, pixel), build.f32(0.5F));
}

Value position(Builder& build, il::PositionMode mode, unsigned component) {
  if (component >= 2) return build.f32(component == 3 ? 1 : 0);
  Value pixel = build.position(component);
  Value coordinate = mode.centered ? build(Op::SToF, pixel) : centreOf(build, pixel);
  return mode.inverted && component == 1 ? build.negateFloat(coordinate) : coordinate;
}

Value interpolate(Builder& build, uint32_t input, unsigned component) {
  const auto corner = [&](unsigned which) {
    return build.argument({Kind::Corner, 0, (input * 3 + which) * 4 + component});
  };
  const auto step = [&](Value from, Value to, unsigned axis) {
    Value share = build(Op::FDiv, centreOf(build, offsetInDomain(build, axis)),
                        build(Op::SToF, sizeOfLaunch(build, axis)));
    return build(Op::FMul, build.subtractFloat(to, from), share);
  };
  Value upperLeft = corner(0);
  Value lowerLeft = corner(1);
  Value across = build(Op::FAdd, upperLeft, step(lowerLeft, corner(2), 0));
  return build(Op::FAdd, across, step(upperLeft, lowerLeft, 1));
}

Value idInGroup(Builder& build, unsigned axis) {
  const auto& size = build.signature().groupSize;
  if (size[axis] == 1) return build.u32(0);
  uint32_t step = 1;
  for (unsigned lower = 0; lower < axis; ++lower) step *= size[lower];
  Value id = build.with(Op::UDiv, build.localIndex(), step);
  const bool isSlowest = step * size[axis] == build.signature().groupThreads();
  return isSlowest ? id : build.with(Op::URem, id, size[axis]);
}

Value mulAdd(Builder& build, Value a, Value b, Value c) {
  return build(Op::IAdd, build(Op::IMul, a, b), c);
}

Value flatGroupId(Builder& build) {
  const auto id = [&](unsigned axis) { return build.groupId(axis); };
  return mulAdd(build, mulAdd(build, id(2), sizeOfLaunch(build, 1), id(1)), sizeOfLaunch(build, 0),
                id(0));
}

}  // namespace

Value readThreadId(Context& context, RegisterFile file, uint32_t number, unsigned component) {
  Builder& build = context.build;
  const ir::Signature& signature = build.signature();
  switch (file) {
    case RegisterFile::Input:
    case RegisterFile::WindowCoord: {
      const auto mode = context.declarations.positionMode(file, number);
      if (!mode && context.specialization.interpolatedInputs) {
        return interpolate(build, number, component);
      }
      return position(build, mode.value_or(il::PositionMode{}), component);
    }
    case RegisterFile::ObjectIndex:
      if (component > 0) return build.u32(0);
      return mulAdd(build, offsetInDomain(build, 1), sizeOfLaunch(build, 0),
                    offsetInDomain(build, 0));
    case RegisterFile::IdInGroupFlat: return build.localIndex();
    case RegisterFile::GroupIdFlat: return flatGroupId(build);
    case RegisterFile::AbsoluteIdFlat:
      return mulAdd(build, flatGroupId(build), build.u32(signature.groupThreads()),
                    build.localIndex());
    default: break;
  }
  if (component == 3) return build.u32(0);
  if (file == RegisterFile::IdInGroup) return idInGroup(build, component);
  Value group = build.groupId(component);
  if (file == RegisterFile::GroupId) return group;
  return mulAdd(build, group, build.u32(signature.groupSize[component]),
                idInGroup(build, component));
}

}  // namespace ilium::lower
