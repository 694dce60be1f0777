#include "devices/reference/invocation.h"

namespace ilium::devices::reference {
namespace {

bool hasRows(il::Dimensions dimensions) {
  return dimensions == il::Dimensions::TwoD || dimensions == il::Dimensions::ThreeD ||
         dimensions == il::Dimensions::TwoDArray;
}

/// Nothing stands for the border.
std::optional<int64_t> wrapped(int64_t index, int64_t size, il::Wrap wrap) {
  const auto modulo = [&](int64_t period) { return (index % period + period) % period; };
  const int64_t mirrored = index < 0 ? -1 - index : index;
  switch (wrap) {
    case il::Wrap::ClampToEdge: return std::clamp<int64_t>(index, 0, size - 1);
    case il::Wrap::Repeat: return modulo(size);
    case il::Wrap::MirroredRepeat:
      return std::min(modulo(2 * size), 2 * size - 1 - modulo(2 * size));
    case il::Wrap::MirrorClampToEdge: return std::min(mirrored, size - 1);
    case il::Wrap::ClampToBorder:
      if (index >= 0 && index < size) return index;
      break;
    case il::Wrap::MirrorClampToBorder:
      if (mirrored < size) return mirrored;
      break;
  }
  return std::nullopt;
}

class Sampling {
 public:
  Sampling(Invocation& invocation, const Sources& sources)
      : invocation_(invocation),
        sources_(sources),
        suffixes_(invocation.instruction().suffixes),
        region_(invocation.run().regions.of(invocation.step())),
        sampler_(invocation.run().specialization.samplers[suffixes_.sampler]),
        resource_(invocation.run().code.program().declarations.resources.at(suffixes_.id)),
        axes_(hasRows(resource_.dimensions) ? 2 : 1) {}

  Vector result() {
    using enum il::Opcode;
    const il::Opcode opcode = invocation_.instruction().opcode;
    const bool gathers = opcode == Fetch4 || opcode == Fetch4Po || sampler_.fetch4;
    for (unsigned axis = 0; axis < axes_; ++axis) {
      if (gathers || sampler_.linear) {
        placeFootprint(axis);
      } else {
        placePoint(axis);
      }
      if (opcode != Fetch4Po) continue;
      first_[axis] += signExtend(sources_[1][axis].bits, 6);
      mark_ = mark_ | sources_[1][axis].mark;
    }
    if (gathers) {
      const unsigned k = suffixes_.channel;
      return {fetch(0, 1)[k], fetch(1, 1)[k], fetch(1, 0)[k], fetch(0, 0)[k]};
    }
    if (!sampler_.linear) return fetch(0, 0);
    const Vector upper = blend(fetch(0, 0), fetch(1, 0), weights_[0]);
    if (axes_ == 1) return upper;
    return blend(upper, blend(fetch(0, 1), fetch(1, 1), weights_[0]), weights_[1]);
  }

 private:
  Float product(Float a, Float b) const {
    return fusableProduct(a, b, invocation_.run().specialization.math);
  }

  Vector blend(const Vector& a, const Vector& b, Float weight) const {
    Vector result;
    for (unsigned k = 0; k < 4; ++k) {
      result[k] = toWord(toFloat(a[k]) + product(toFloat(b[k]) - toFloat(a[k]), weight));
    }
    return result;
  }

  uint32_t size(unsigned axis) const {
    return axis == 0 ? region_.binding.width : region_.binding.height;
  }

  Float inTexels(unsigned axis) const {
    const Float coordinate = toFloat(sources_[0][axis]);
    if (!suffixes_.normalized.value_or(resource_.normalized)) return coordinate;
    return product(coordinate, {static_cast<float>(size(axis))});
  }

  void placePoint(unsigned axis) {
    const float whole = std::floor(suffixes_.texelOffset[axis]);
    const Float at = floorOf(inTexels(axis) + Float{suffixes_.texelOffset[axis] - whole});
    first_[axis] = toInteger<int32_t>(at.value) + static_cast<int64_t>(whole);
    mark_ = mark_ | at.mark;
  }

  void placeFootprint(unsigned axis) {
    const Float steps = {256};
    const Float at = inTexels(axis) - Float{0.5F} + Float{suffixes_.texelOffset[axis]};
    first_[axis] = toInteger<int32_t>(floorOf(at).value);
    weights_[axis] = floorOf((at - floorOf(at)) * steps) / steps;
    mark_ = mark_ | at.mark;
  }

  Vector fetch(int right, int down) {
    const auto x = wrapped(first_[0] + right, size(0), sampler_.wrap[0]);
    const auto y = axes_ == 1 ? 0 : wrapped(first_[1] + down, size(1), sampler_.wrap[1]);
    if (x && y) return invocation_.loadTexel({region_, *x, *y, 0, mark_});
    const il::Bits4& border = sampler_.border;
    return {Word{border[0], mark_}, Word{border[1], mark_}, Word{border[2], mark_},
            Word{border[3], mark_}};
  }

  Invocation& invocation_;
  const Sources& sources_;
  const il::Suffixes& suffixes_;
  Region& region_;
  const il::Sampler& sampler_;
  const il::ResourceDeclaration& resource_;
  unsigned axes_;
  std::array<int64_t, 2> first_ = {};
  std::array<Float, 2> weights_ = {};
  Mark mark_;
};

il::Dimensions dimensionsOf(const Invocation& invocation) {
  const il::Suffixes& suffixes = invocation.instruction().suffixes;
  const il::Declarations& declarations = invocation.run().code.program().declarations;
  return suffixes.uav ? declarations.uavs.at(suffixes.id).dimensions
                      : declarations.resources.at(suffixes.id).dimensions;
}

uint32_t elementCount(const Invocation& invocation, const Binding& binding) {
  const il::Suffixes& suffixes = invocation.instruction().suffixes;
  if (suffixes.uav) {
    const auto& uav = invocation.run().code.program().declarations.uavs.at(suffixes.id);
    if (uav.kind == il::BufferKind::Structured) return binding.bytes / uav.stride;
    if (uav.kind == il::BufferKind::Private) return uav.bytes;
    if (uav.kind != il::BufferKind::Typed) return std::min<uint64_t>(binding.bytes, kAllOnes);
  }
  return binding.width * binding.height;
}

Vector extentOf(const Invocation& invocation, const Binding& binding, Word level) {
  il::Bits4 extent = {0, 0, 0, 1};
  if (level.bits == 0) {
    switch (dimensionsOf(invocation)) {
      case il::Dimensions::Buffer: extent = {elementCount(invocation, binding), 0, 0, 1}; break;
      case il::Dimensions::OneD: extent = {binding.width, 0, 0, 1}; break;
      case il::Dimensions::OneDArray: extent = {binding.width, 1, 0, 1}; break;
      case il::Dimensions::TwoD: extent = {binding.width, binding.height, 0, 1}; break;
      default: extent = {binding.width, binding.height, 1, 1}; break;
    }
  }
  const Mark mark = level.mark | Mark{};
  const bool integer = invocation.instruction().suffixes.integerResult;
  Vector result;
  for (unsigned k = 0; k < 4; ++k) {
    result[k] = integer ? Word{extent[k], mark} : toWord(rounded(extent[k], mark));
  }
  return result;
}

}  // namespace

Vector executeTexture(Invocation& invocation, const Sources& sources) {
  using enum il::Opcode;
  Region& region = invocation.run().regions.of(invocation.step());
  const auto offset = [&](unsigned axis) {
    return static_cast<int64_t>(std::floor(invocation.instruction().suffixes.texelOffset[axis]));
  };
  switch (invocation.instruction().opcode) {
    case Load:
      return invocation.loadTexel(
          texelAt(region, dimensionsOf(invocation), sources[0], {offset(0), offset(1), offset(2)}),
          invocation.step().resultComponents);
    case ResInfo: return extentOf(invocation, region.binding, sources[0][0]);
    case BufInfo: return broadcast({elementCount(invocation, region.binding)});
    default: return Sampling(invocation, sources).result();
  }
}

}  // namespace ilium::devices::reference
