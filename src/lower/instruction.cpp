// What all instructions share: swizzles and modifiers on the way in, scale and mask on the way out.
#include <algorithm>
#include <cmath>

#include "lower/families.h"
#include "lower/numbers.h"
#include "lower/registers.h"

namespace ilium::lower {
namespace {

using il::LaneWrite;
using il::Selector;

Lanes readSwizzled(Context& context, const il::Source& source, unsigned mask) {
  unsigned stored = 0;
  for (unsigned lane = 0; lane < 4; ++lane) {
    if (hasLane(mask, lane)) stored |= 1U << static_cast<unsigned>(source.swizzle[lane]);
  }
  const Lanes lanes = readRegister(context, source.reg, stored & kAllLanes);
  return forLanes(mask, [&](unsigned lane) {
    const Selector selector = source.swizzle[lane];
    if (selector >= Selector::Zero) return context.build.f32(selector == Selector::One ? 1 : 0);
    return lanes[static_cast<unsigned>(selector)];
  });
}

Lanes readFloats(Context& context, const il::Source& source, unsigned mask) {
  Builder& build = context.build;
  const unsigned divisor = source.divideByLane;
  const unsigned needed = divisor != 0 ? mask | 1U << divisor : mask;
  const Lanes swizzled = readSwizzled(context, source, needed);
  const Lanes shaped = forLanes(needed, [&](unsigned lane) {
    Value value = swizzled[lane];
    if (source.invert) value = build.subtractFloat(build.f32(1), value);
    if (source.bias) value = build(Op::FAdd, value, build.f32(-0.5F));
    if (source.timesTwo) value = build(Op::FMul, value, build.f32(2));
    return source.sign ? signOf(build, value) : value;
  });
  return forLanes(mask, [&](unsigned lane) {
    Value value = shaped[lane];
    if (lane < divisor) value = divide(build, il::ZeroOp::FloatMax, value, shaped[divisor]);
    if (source.absolute) value = build.absFloat(value);
    return hasLane(source.negate, lane) ? build.negateFloat(value) : value;
  });
}

Lanes readSource(Context& context, const il::Source& source, il::Type type, unsigned mask) {
  Builder& build = context.build;
  if (type == il::Type::Float || type == il::Type::Data) return readFloats(context, source, mask);
  Lanes lanes = readSwizzled(context, source, mask);
  if (type == il::Type::Double || type == il::Type::Int64) {
    if (source.absolute) lanes[1] = build.absFloat(lanes[1]);
    if (type == il::Type::Double && hasLane(source.negate, 1))
      lanes[1] = build.negateFloat(lanes[1]);
    if (type == il::Type::Double || (source.negate & 0x3) == 0) return lanes;
    return spread(build, build.negateInteger(build(Op::Pack, lanes[0], lanes[1])));
  }
  return forLanes(mask, [&](unsigned lane) {
    Value value = source.absolute ? build.absFloat(lanes[lane]) : lanes[lane];
    return hasLane(source.negate, lane) ? build.negateInteger(value) : value;
  });
}

unsigned lanesWith(const il::Destination& destination, LaneWrite write) {
  unsigned mask = 0;
  for (unsigned lane = 0; lane < 4; ++lane)
    mask |= (destination.mask[lane] == write ? 1U : 0U) << lane;
  return mask;
}

Lanes compute(Context& context, const Operation& operation) {
  switch (operation.info.family) {
    case il::Family::Move: return lowerMove(context, operation);
    case il::Family::Float: return lowerFloat(context, operation);
    case il::Family::Transcendental: return lowerTranscendental(context, operation);
    case il::Family::Integer: return lowerInteger(context, operation);
    case il::Family::Conversion: return lowerConversion(context, operation);
    case il::Family::Integer64: return lowerInteger64(context, operation);
    case il::Family::Bits: return lowerBits(context, operation);
    case il::Family::Double: return lowerDouble(context, operation);
    case il::Family::Texture: return lowerTexture(context, operation);
    case il::Family::Memory: return lowerMemory(context, operation);
    case il::Family::Atomic: return lowerAtomic(context, operation);
    default: operation.unhandled();
  }
}

Lanes scaleAndSaturate(Builder& build, const Operation& operation, const Lanes& result) {
  const il::Suffixes& suffixes = operation.suffixes();
  if (suffixes.scaleLog2 == 0 && !suffixes.saturate) return result;
  const auto apply = [&](Value value) {
    if (suffixes.scaleLog2 != 0) {
      value = build(Op::FMul, value, build.real(value->type, std::ldexp(1.0, suffixes.scaleLog2)));
    }
    return suffixes.saturate ? saturate(build, value) : value;
  };
  if (operation.info.result.type == il::Type::Double) {
    return spread(build, apply(build(Op::Pack, result[0], result[1])));
  }
  return forLanes(operation.wanted, [&](unsigned lane) { return apply(result[lane]); });
}

void execute(Context& context, const il::Instruction& instruction) {
  Builder& build = context.build;
  const Operation operation = readOperands(context, instruction);
  const Lanes computed = compute(context, operation);
  if (!instruction.destination || operation.info.result.shape == il::Shape::StoreMask) return;

  const il::Destination& destination = *instruction.destination;
  const Lanes result = scaleAndSaturate(build, operation, computed);
  const unsigned ones = lanesWith(destination, LaneWrite::One);
  const unsigned written = operation.wanted | ones | lanesWith(destination, LaneWrite::Zero);
  const Lanes values = forLanes(written, [&](unsigned lane) {
    return hasLane(operation.wanted, lane) ? result[lane] : build.f32(hasLane(ones, lane) ? 1 : 0);
  });
  const Lanes conditions =
      forLanes(instruction.opcode == il::Opcode::Cmov ? written : 0,
               [&](unsigned lane) { return build.with(Op::FNe, operation.sources[0][lane], 0); });
  writeRegister(context, destination.reg, values, conditions);
}

}  // namespace

Operation readOperands(Context& context, const il::Instruction& instruction) {
  Operation operation{instruction, il::infoOf(instruction.opcode)};
  unsigned touched = 0;
  if (instruction.destination) {
    operation.wanted =
        lanesWith(*instruction.destination, LaneWrite::Result) & operation.info.result.lanes;
    touched = kAllLanes & ~lanesWith(*instruction.destination, LaneWrite::Keep);
  }
  for (size_t number = 0; number < instruction.sources.size(); ++number) {
    const il::SourceInfo& info = operation.info.sources[number];
    operation.sources[number] = readSource(context, instruction.sources[number], info.type,
                                           info.isLaneWise() ? touched : info.lanes);
  }
  return operation;
}

void lowerInstruction(Context& context, const il::Instruction& instruction) {
  const auto isShared = [](const auto& operand) {
    return operand.reg.file == il::RegisterFile::Shared;
  };
  if (instruction.destination && isShared(*instruction.destination) &&
      std::ranges::any_of(instruction.sources, isShared)) {
    return withSharedRegistersLocked(context, [&] { execute(context, instruction); });
  }
  execute(context, instruction);
}

}  // namespace ilium::lower
