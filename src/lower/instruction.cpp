// What all instructions share: swizzles and modifiers on the way in, scale and mask on the way out.
#include <algorithm>
#include <cmath>

#include "lower/families.h"
#include "lower/numbers.h"
#include "lower/registers.h"

namespace ilium::lower {
namespace {

using il::ComponentWrite;
using il::Selector;

Components readSwizzled(Context& context, const il::Source& source, unsigned mask) {
  unsigned stored = 0;
  for (unsigned component = 0; component < 4; ++component) {
    if (hasComponent(mask, component))
      stored |= 1U << static_cast<unsigned>(source.swizzle[component]);
  }
  const Components components = readRegister(context, source.reg, stored & kAllComponents);
  return forComponents(mask, [&](unsigned component) {
    const Selector selector = source.swizzle[component];
    if (selector >= Selector::Zero) return context.build.f32(selector == Selector::One ? 1 : 0);
    return components[static_cast<unsigned>(selector)];
  });
}

Components readFloats(Context& context, const il::Source& source, unsigned mask) {
  Builder& build = context.build;
  const unsigned divisor = source.divideByComponent;
  const unsigned needed = divisor != 0 ? mask | 1U << divisor : mask;
  const Components swizzled = readSwizzled(context, source, needed);
  const Components shaped = forComponents(needed, [&](unsigned component) {
    Value value = swizzled[component];
    if (source.invert) value = build.subtractFloat(build.f32(1), value);
    if (source.bias) value = build(Op::FAdd, value, build.f32(-0.5F));
    if (source.timesTwo) value = build(Op::FMul, value, build.f32(2));
    return source.sign ? signOf(build, value) : value;
  });
  return forComponents(mask, [&](unsigned component) {
    Value value = shaped[component];
    if (component < divisor) value = divide(build, il::ZeroOp::FloatMax, value, shaped[divisor]);
    if (source.absolute) value = build.absFloat(value);
    return hasComponent(source.negate, component) ? build.negateFloat(value) : value;
  });
}

Components readSource(Context& context, const il::Source& source, il::Type type, unsigned mask) {
  Builder& build = context.build;
  if (type == il::Type::Float || type == il::Type::Data) return readFloats(context, source, mask);
  Components components = readSwizzled(context, source, mask);
  if (type == il::Type::Double || type == il::Type::Int64) {
    if (source.absolute) components[1] = build.absFloat(components[1]);
    if (type == il::Type::Double && hasComponent(source.negate, 1))
      components[1] = build.negateFloat(components[1]);
    if (type == il::Type::Double || (source.negate & 0x3) == 0) return components;
    return spread(build, build.negateInteger(build(Op::Pack, components[0], components[1])));
  }
  return forComponents(mask, [&](unsigned component) {
    Value value = source.absolute ? build.absFloat(components[component]) : components[component];
    return hasComponent(source.negate, component) ? build.negateInteger(value) : value;
  });
}

unsigned componentsWith(const il::Destination& destination, ComponentWrite write) {
  unsigned mask = 0;
  for (unsigned component = 0; component < 4; ++component)
    mask |= (destination.mask[component] == write ? 1U : 0U) << component;
  return mask;
}

Components compute(Context& context, const Operation& operation) {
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

Components scaleAndSaturate(Builder& build, const Operation& operation, const Components& result) {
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
  return forComponents(operation.wanted,
                       [&](unsigned component) { return apply(result[component]); });
}

void execute(Context& context, const il::Instruction& instruction) {
  Builder& build = context.build;
  const Operation operation = readOperands(context, instruction);
  const Components computed = compute(context, operation);
  if (!instruction.destination || operation.info.result.shape == il::Shape::StoreMask) return;

  const il::Destination& destination = *instruction.destination;
  const Components result = scaleAndSaturate(build, operation, computed);
  const unsigned ones = componentsWith(destination, ComponentWrite::One);
  const unsigned written =
      operation.wanted | ones | componentsWith(destination, ComponentWrite::Zero);
  const Components values = forComponents(written, [&](unsigned component) {
    return hasComponent(operation.wanted, component)
               ? result[component]
               : build.f32(hasComponent(ones, component) ? 1 : 0);
  });
  const Components conditions = forComponents(
      instruction.opcode == il::Opcode::Cmov ? written : 0,
      [&](unsigned component) { return build.with(Op::FNe, operation.sources[0][component], 0); });
  writeRegister(context, destination.reg, values, conditions);
}

}  // namespace

Operation readOperands(Context& context, const il::Instruction& instruction) {
  Operation operation{instruction, il::infoOf(instruction.opcode)};
  unsigned touched = 0;
  if (instruction.destination) {
    operation.wanted = componentsWith(*instruction.destination, ComponentWrite::Result) &
                       operation.info.result.components;
    touched = kAllComponents & ~componentsWith(*instruction.destination, ComponentWrite::Keep);
  }
  for (size_t number = 0; number < instruction.sources.size(); ++number) {
    const il::SourceInfo& info = operation.info.sources[number];
    operation.sources[number] = readSource(context, instruction.sources[number], info.type,
                                           info.isComponentWise() ? touched : info.components);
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
