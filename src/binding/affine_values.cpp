#include "binding/affine_values.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>
#include <span>

#include "il/value_types.h"

namespace ilium::binding {
namespace {

using il::FlowValue;
using il::Opcode;
using il::Origin;
using il::ValueId;

bool isConstant(const AffineValue& value) { return value.isExact() && value.isUniform(); }

AffineValue coordinate(Coordinate which, bool isFloat = false, double constant = 0) {
  AffineValue value = {.isKnown = true, .isFloat = isFloat, .constant = constant};
  value.factors[which] = 1;
  return value;
}

AffineValue product(const AffineValue& a, const AffineValue& b) {
  if (isConstant(b)) return scaled(a, b.constant);
  return isConstant(a) ? scaled(b, a.constant) : AffineValue{};
}

AffineValue floored(AffineValue value, bool asFloat) {
  const auto isWhole = [](float factor) { return factor == std::floor(factor); };
  value.isKnown &= std::ranges::all_of(value.factors, isWhole);
  value.constant = std::floor(value.constant);
  value.isFloat = asFloat;
  return value;
}

/// Whole steps of the position leave the fraction as it is.
AffineValue fractionOf(const AffineValue& value) {
  if (!value.isExact() || !floored(value, true).isKnown) return {};
  return {
      .isKnown = true, .isFloat = true, .constant = value.constant - std::floor(value.constant)};
}

/// Ties go to the even number, which is a step to either side.
AffineValue rounded(AffineValue value, bool asFloat) {
  const bool isTie = fractionOf(value).constant == 0.5;
  value.isBlurred |= isTie;
  if (!isTie) value.constant += 0.5;
  return floored(value, asFloat);
}

AffineValue magnitudeOf(const AffineValue& value) {
  const bool isPositive =
      value.isExact() && value.constant >= 0 && std::ranges::min(value.factors) >= 0;
  return isPositive ? value : AffineValue{};
}

/// One of the two. Next to a position, a uniform value is taken for the edge that it is clamped to.
AffineValue either(AffineValue a, AffineValue b) {
  if (a.isUniform() && !b.isUniform()) std::swap(a, b);
  if (!b.isKnown || (a.factors != b.factors && !b.isUniform())) return {};
  const bool isClamp = a.factors != b.factors;
  a.isBlurred |= b.isBlurred || isClamp || a.constant != b.constant;
  if (isClamp) return a;
  a.isShifted |= b.isShifted;
  a.loopStep = std::max(a.loopStep, b.loopStep);
  return a;
}

/// The values that the addresses of slots are computed from.
std::vector<bool> findAddressSources(const std::vector<FlowValue>& values) {
  std::vector<ValueId> pending;
  for (const FlowValue& value : values) {
    if (!value.slot || value.reaches == 0) continue;
    for (const il::Use& use : value.operands) {
      if (use.role == il::Role::Address) pending.push_back(use.value);
    }
  }
  std::vector<bool> isSource(values.size());
  while (!pending.empty()) {
    const ValueId id = pending.back();
    pending.pop_back();
    if (isSource[id]) continue;
    isSource[id] = true;
    for (const il::Use& use : values[id].operands) pending.push_back(use.value);
  }
  return isSource;
}

}  // namespace

AffineValue scaled(AffineValue value, double factor) {
  for (float& each : value.factors) each = static_cast<float>(each * factor);
  value.constant *= factor;
  value.loopStep = factor == 0 ? 0 : value.loopStep * std::abs(factor);
  return value;
}

AffineValue sum(AffineValue a, const AffineValue& b) {
  for (size_t i = 0; i < kCoordinates; ++i) a.factors[i] += b.factors[i];
  a.isKnown &= b.isKnown;
  a.isShifted |= b.isShifted;
  a.isBlurred |= b.isBlurred;
  a.constant += b.constant;
  a.loopStep = std::max(a.loopStep, b.loopStep);
  return a;
}

bool AffineValue::follows(Coordinate which) const {
  return isKnown && factors == coordinate(which).factors;
}

AffineValues::AffineValues(const il::Program& program, const il::DataFlow& flow)
    : declared_(program.declarations), values_(flow.values) {
  const std::vector<bool> isNeeded = findAddressSources(values_);
  for (ValueId id = 0; id < values_.size(); ++id) {
    const FlowValue& value = values_[id];
    if (!isNeeded[id]) continue;
    AffineValue form;
    switch (value.origin) {
      case Origin::Builtin: form = builtin(value); break;
      case Origin::Merge: form = choice(value); break;
      case Origin::LoopMerge: form = induction(id); break;
      case Origin::Result: form = result(value); break;
      case Origin::Load: form = reloaded(id); break;
      case Origin::Modified:
        if (value.bits == il::kAbsolute) form = magnitudeOf(known(value.operands[0].value));
        if (value.bits != il::kNegated) break;
        form = scaled(of(value.operands[0].value, value.operands[0].type != il::Type::Int &&
                                                      value.operands[0].type != il::Type::Bits),
                      -1);
        break;
      default: break;
    }
    const bool computes = value.origin == Origin::Result || value.origin == Origin::Modified ||
                          value.origin == Origin::Load || value.origin == Origin::Query;
    if (computes && !form.isKnown) form = opaque(value);
    if (form.isKnown) forms_.emplace(id, form);
  }
}

AffineValue AffineValues::of(ValueId id, bool asFloat) const {
  const FlowValue& value = values_[id];
  if (value.origin == Origin::Literal || value.origin == Origin::Unwritten) {
    const double number = asFloat ? static_cast<double>(std::bit_cast<float>(value.bits))
                                  : static_cast<int32_t>(value.bits);
    return {.isKnown = std::isfinite(number), .isFloat = asFloat, .constant = number};
  }
  AffineValue form = known(id);
  if (form.isFloat == asFloat) return form;
  // Bits that are the same in every thread stay so, whatever they are read as.
  form.isKnown = form.isUniform();
  form.isShifted |= form.constant != 0;
  form.isFloat = asFloat;
  return form;
}

AffineValue AffineValues::known(ValueId id) const {
  const auto found = forms_.find(id);
  return found == forms_.end() ? AffineValue{} : found->second;
}

bool AffineValues::isFloat(ValueId id) const {
  const FlowValue& value = values_[id];
  return value.origin == Origin::Literal ? il::isEverydayFloat(value.bits) : known(id).isFloat;
}

AffineValue AffineValues::builtin(const FlowValue& value) const {
  using enum il::RegisterFile;
  const unsigned axis = value.component;
  const AffineValue zero = {.isKnown = true}, local = {.isKnown = true, .isBlurred = true};
  const bool isFlatGroup =
      declared_.groupSize && (*declared_.groupSize)[1] == 1 && (*declared_.groupSize)[2] == 1;
  switch (value.reg->file) {
    case Input:
    case WindowCoord: {
      if (axis >= 2) return {.isKnown = true, .isFloat = true, .constant = axis - 2.0};
      const il::PositionMode mode =
          declared_.positionMode(value.reg->file, value.reg->number).value_or(il::PositionMode{});
      const AffineValue form = coordinate(axis == 0 ? kX : kY, true, mode.centered ? 0 : 0.5);
      return axis == 1 && mode.inverted ? scaled(form, -1) : form;
    }
    case ObjectIndex: return axis == 0 ? coordinate(kFlatId) : AffineValue{};
    case AbsoluteId: return axis < 2 ? coordinate(axis == 0 ? kX : kY) : AffineValue{};
    case GroupId: return axis == 0 ? coordinate(kGroupX) : AffineValue{};
    case IdInGroup: return isFlatGroup ? (axis == 0 ? coordinate(kLocalId) : zero) : local;
    case AbsoluteIdFlat: return coordinate(kFlatId);
    case GroupIdFlat: return coordinate(kFlatGroupId);
    case IdInGroupFlat: return coordinate(kLocalId);
    default: return {};
  }
}

AffineValue AffineValues::choice(const FlowValue& value) const {
  const auto isData = [](const il::Use& use) { return use.type == il::Type::Data; };
  const bool asFloat = std::ranges::any_of(
      value.operands, [&](const il::Use& use) { return isData(use) && isFloat(use.value); });
  std::optional<AffineValue> form;
  for (const il::Use& use : value.operands) {
    if (isData(use)) form = form ? either(*form, of(use.value, asFloat)) : of(use.value, asFloat);
  }
  return *form;
}

AffineValue AffineValues::result(const FlowValue& value) const {
  using enum Opcode;
  const auto operand = [&](size_t position) { return of(value.operands[position]); };
  switch (value.instruction->opcode) {
    case Add:
    case IAdd: return sum(operand(0), operand(1));
    case Sub:
    case ISub: return sum(operand(0), scaled(operand(1), -1));
    case INegate: return scaled(operand(0), -1);
    case Mul:
    case IMul:
    case UMul:
    case IMul24:
    case UMul24: return product(operand(0), operand(1));
    case Mad:
    case Fma:
    case IMad:
    case UMad:
    case IMad24:
    case UMad24: return sum(product(operand(0), operand(1)), operand(2));
    case IShl:
      if (!isConstant(operand(1))) return {};
      return scaled(operand(0), std::exp2(std::fmod(std::abs(operand(1).constant), 32)));
    case Floor:
    case Trunc: return floored(operand(0), true);
    case Ceil: return scaled(floored(scaled(operand(0), -1), true), -1);
    case RoundNearest: return rounded(operand(0), true);
    case Rnd:
    case FToIRound:
      return floored(sum(operand(0), {.isKnown = true, .constant = 0.5}),
                     value.instruction->opcode == Rnd);
    case Frc: return fractionOf(operand(0));
    case Abs: return magnitudeOf(operand(0));
    case Div:
      if (!isConstant(operand(1)) || operand(1).constant == 0) return {};
      return scaled(operand(0), 1 / operand(1).constant);
    case FToI:
    case FToU:
    case FToIFloor: return floored(operand(0), false);
    case IToF:
    case UToF: return floored(operand(0), true);
    case Min:
    case Max:
    case IMin:
    case IMax:
    case UMin:
    case UMax: return either(operand(0), operand(1));
    case Clamp: return either(either(operand(0), operand(1)), operand(2));
    case Cmov:
    case CmovLogical:
    case Cmp: return choice(value);
    case AppendAlloc: return value.inLoop ? AffineValue{} : coordinate(kAppendCount);
    default: return {};
  }
}

// A word of the thread's own memory, which only one store can have made.
AffineValue AffineValues::reloaded(ValueId load) const {
  const FlowValue& value = values_[load];
  const bool isPrivate = value.reg ? value.reg->file == il::RegisterFile::Indexed
                                   : infoOf(value.instruction->opcode).space == il::Space::Uav;
  if (!isPrivate || value.bits != il::kFromScratch || value.operands.empty()) return {};
  const il::Use& source = value.operands.back();
  if (source.role == il::Role::Address || source.type != il::Type::Data || source.value > load)
    return {};
  const ValueId stored = values_[source.value].operands.back().value;
  return of(stored, isFloat(stored));
}

// A variable to which each iteration adds amounts that are the same in all threads.
AffineValue AffineValues::induction(ValueId merge) const {
  constexpr size_t kMaxSteps = 256;
  const std::vector<il::Use>& entries = values_[merge].operands;
  std::vector<ValueId> pending;
  for (const il::Use& use : std::span(entries).subspan(1)) pending.push_back(use.value);
  std::set<ValueId> seen = {merge};
  bool asFloat = isFloat(entries[0].value);
  double step = 0;
  // What follows the merge has no form yet, so only its plainest steps are recognised.
  const auto stepOf = [&](il::Use use) -> std::optional<double> {
    if (values_[use.value].origin == Origin::Modified) use = values_[use.value].operands[0];
    const FlowValue& added = values_[use.value];
    const AffineValue form = of(use);
    if (isConstant(form)) return std::abs(form.constant);
    const bool isConstantWord = added.origin == Origin::Load && added.operands.empty();
    return form.isUniform() || isConstantWord ? std::optional<double>(INFINITY) : std::nullopt;
  };
  while (!pending.empty()) {
    const ValueId id = pending.back();
    pending.pop_back();
    if (!seen.insert(id).second) continue;
    const FlowValue& value = values_[id];
    if (id < merge || seen.size() > kMaxSteps) return {};
    if (value.origin == Origin::Merge || value.origin == Origin::LoopMerge) {
      for (const il::Use& use : value.operands) pending.push_back(use.value);
      continue;
    }
    const Opcode opcode = value.origin == Origin::Result ? value.instruction->opcode : Opcode::Nop;
    const bool commutes = opcode == Opcode::Add || opcode == Opcode::IAdd;
    if (!commutes && opcode != Opcode::Sub && opcode != Opcode::ISub) return {};
    asFloat = opcode == Opcode::Add || opcode == Opcode::Sub;
    const size_t added = commutes && !stepOf(value.operands[1]) ? 0 : 1;
    const std::optional<double> amount = stepOf(value.operands[added]);
    if (!amount) return {};
    step += *amount;
    pending.push_back(value.operands[1 - added].value);
  }
  AffineValue form = of(entries[0].value, asFloat);
  form.loopStep = std::max(form.loopStep, step);
  return form;
}

// Any function of values that do not depend on the group does not depend on it either.
AffineValue AffineValues::opaque(const FlowValue& value) const {
  const bool isConstantWord = value.reg && value.reg->file == il::RegisterFile::Constant;
  if (value.origin == Origin::Result && value.operands.empty()) return {};
  if (value.origin == Origin::Load && !isConstantWord) {
    if (!value.slot || infoOf(value.instruction->opcode).family == il::Family::Atomic) return {};
  }
  AffineValue form = {.isKnown = true, .isShifted = value.origin != Origin::Result};
  for (const il::Use& use : value.operands) {
    AffineValue operand = of(use.value, isFloat(use.value));
    form.isBlurred |= operand.isBlurred || operand.factors[kLocalId] != 0;
    operand.factors[kLocalId] = 0;
    if (!operand.isUniform()) return {};
    form.isShifted |= operand.isShifted;
    if (operand.loopStep != 0) form.loopStep = INFINITY;
  }
  form.isShifted |= !form.isBlurred;
  return form;
}

}  // namespace ilium::binding
