#include "il/flow_builder.h"

#include <bit>

#include "il/limits.h"

namespace ilium::il {
namespace {

constexpr uint32_t kFloatOneBits = std::bit_cast<uint32_t>(1.0F);

bool isPairType(Type type) { return type == Type::Double || type == Type::Int64; }

std::optional<FlowRegister> flowRegister(const Register* reg) {
  if (reg == nullptr) return std::nullopt;
  return FlowRegister{reg->file, reg->number, reg->offset, reg->location};
}

uint32_t strideOf(const BufferDeclaration& buffer) {
  return buffer.kind == BufferKind::Structured ? buffer.stride : 1;
}

/// The components that find an element: x alone, or x and y.
unsigned addressComponents(const Declarations& declared, Space space, uint32_t id) {
  if (space == Space::Resource) return isRow(declared.resources.at(id).dimensions) ? 1 : 2;
  if (space == Space::ThreadLds) return 2;
  const auto& buffers = space == Space::Uav   ? declared.uavs
                        : space == Space::Srv ? declared.srvs
                        : space == Space::Lds ? declared.lds
                                              : declared.gds;
  const BufferDeclaration& buffer = buffers.at(id);
  const bool isImage = buffer.kind == BufferKind::Typed && !isRow(buffer.dimensions);
  return isImage || buffer.kind == BufferKind::Structured ? 2 : 1;
}

}  // namespace

FlowBuilder::FlowBuilder(const Program& program, const Interface& interface, DataFlow& flow)
    : program_(program), interface_(interface), flow_(flow) {
  size_t instructions = 0;
  uint32_t registers = kMaxOutputs;
  forEachInstruction(program, [&](const Instruction& instruction) {
    ++instructions;
    if (!instruction.destination || instruction.destination->reg.file != RegisterFile::Temp) return;
    const uint32_t number = instruction.destination->reg.number;
    if (number >= temporaries_.size()) temporaries_.resize(number + 1, kUnset);
    if (temporaries_[number] == kUnset) temporaries_[number] = 4 * registers++;
  });
  variables.assign(4 * registers, kUnset);
  flow_.values.reserve(5 * instructions);
}

std::optional<size_t> FlowBuilder::variableOf(RegisterFile file, uint32_t number) const {
  if (file == RegisterFile::Output) return 4 * number;
  const bool isWritten =
      file == RegisterFile::Temp && number < temporaries_.size() && temporaries_[number] != kUnset;
  return isWritten ? std::optional<size_t>(temporaries_[number]) : std::nullopt;
}

ValueId FlowBuilder::append(FlowValue value) {
  value.instruction = instruction_;
  value.inLoop = loopDepth > 0;
  flow_.values.push_back(std::move(value));
  return flow_.values.size() - 1;
}

ValueId FlowBuilder::literal(uint32_t bits) {
  const auto [entry, isNew] = literals_.try_emplace(bits);
  if (isNew) entry->second = append({.origin = Origin::Literal, .bits = bits});
  return entry->second;
}

void FlowBuilder::closeScope() {
  for (const auto& [area, position] : scopes_.back()) {
    scratch_[area][position].scopeEnd = flow_.values.size();
  }
  scopes_.pop_back();
}

std::optional<uint32_t> FlowBuilder::slotOf(SlotKind kind, uint32_t number) const {
  return interface_.find(kind, number);
}

ValueId FlowBuilder::merge(ValueId first, ValueId second) {
  if (first == second) return first;
  const ValueId zero = literal(0);
  return append(
      {.origin = Origin::Merge,
       .operands = {{first == kUnset ? zero : first}, {second == kUnset ? zero : second}}});
}

ValueId FlowBuilder::startLoopMerge(ValueId initial) {
  if (initial == kUnset) initial = literal(0);
  return append({.origin = Origin::LoopMerge, .operands = {{initial}}});
}

void FlowBuilder::addMerged(ValueId merge, ValueId value) {
  if (value != merge) flow_.values[merge].operands.push_back({value});
}

FlowBuilder::Memory FlowBuilder::memoryOf(const Register& reg, unsigned component) {
  switch (reg.file) {
    case RegisterFile::Constant: return {slotOf(SlotKind::Constant, reg.number)};
    case RegisterFile::Global: return {slotOf(SlotKind::Global)};
    case RegisterFile::Indexed: return {.area = {{ScratchArea::kIndexed, reg.number, component}}};
    case RegisterFile::Shared: return {.area = {{ScratchArea::kShared, reg.number, component}}};
    default: return {};
  }
}

FlowBuilder::Memory FlowBuilder::memoryOfInstruction() {
  const uint32_t id = instruction_->suffixes.id;
  switch (instruction_->suffixes.uav ? Space::Uav : info_->space) {
    case Space::Resource: return {slotOf(SlotKind::Input, id)};
    case Space::Uav:
      if (program_.declarations.isPrivateUav(id)) return {.area = {{ScratchArea::kPrivate, id}}};
      return {slotOf(SlotKind::Uav, id)};
    case Space::Srv: return {slotOf(SlotKind::Srv, id)};
    case Space::Gds:
      return {slotOf(SlotKind::Gds),
              {{ScratchArea::kGds, id}},
              strideOf(program_.declarations.gds.at(id))};
    case Space::Lds:
      return {{}, {{ScratchArea::kLds, id}}, strideOf(program_.declarations.lds.at(id))};
    default: return {.area = {{ScratchArea::kThreadLds}}};
  }
}

FlowBuilder::Uses FlowBuilder::addressOf(const Register& reg) {
  if (!reg.index) return {};
  const auto [file, number, component] = *reg.index;
  const ValueId index = read({.file = file, .number = number, .location = reg.location}, component);
  return {{index, Type::Int, Role::Address}};
}

FlowBuilder::Uses FlowBuilder::addressOfInstruction() {
  if (instruction_->opcode == Opcode::LdsWriteVec) return {};
  Uses address = {operand(0, 0, Role::Address)};
  if (addressComponents(program_.declarations, info_->space, instruction_->suffixes.id) == 2) {
    const bool apart =
        instruction_->opcode == Opcode::LdsLoadVec || instruction_->opcode == Opcode::LdsStoreVec;
    address.push_back(apart ? operand(1, 0, Role::Address) : operand(0, 1, Role::Address));
  }
  if (instruction_->opcode == Opcode::Fetch4Po) {
    address.insert(address.end(), {operand(1, 0), operand(1, 1)});
  }
  return address;
}

void FlowBuilder::noteScratch(const Memory& memory, ValueId access) {
  if (!memory.area) return;
  const FlowValue& value = flow_.values[access];
  std::vector<ScratchAccess>& accesses = scratch_[*memory.area];
  if (!scopes_.empty()) scopes_.back().emplace_back(*memory.area, accesses.size());
  accesses.push_back({access, memory.stride, value.reg ? value.reg->offset : 4U * value.component});
}

ValueId FlowBuilder::load(const Memory& memory, Uses address, unsigned component,
                          const Register* reg) {
  const ValueId loaded = append({.origin = Origin::Load,
                                 .component = static_cast<uint8_t>(component),
                                 .bits = memory.area ? kFromScratch : 0U,
                                 .slot = memory.slot,
                                 .reg = flowRegister(reg),
                                 .operands = std::move(address)});
  noteScratch(memory, loaded);
  return loaded;
}

void FlowBuilder::store(const Memory& memory, Uses address, Use data, unsigned component,
                        const Register* reg) {
  // Shared registers outlive the launch.
  const bool isSeen = memory.slot || (reg != nullptr && reg->file == RegisterFile::Shared);
  address.push_back(data);
  const ValueId stored = append({.origin = Origin::Store,
                                 .component = static_cast<uint8_t>(component),
                                 .reaches = isSeen ? kReachesEffect : uint8_t{0},
                                 .slot = memory.slot,
                                 .reg = flowRegister(reg),
                                 .operands = std::move(address)});
  noteScratch(memory, stored);
}

ValueId FlowBuilder::read(const Register& reg, unsigned component) {
  const auto fresh = [&](Origin origin) {
    return append({.origin = origin,
                   .component = static_cast<uint8_t>(component),
                   .reg = flowRegister(&reg)});
  };
  switch (reg.file) {
    case RegisterFile::Literal: return literal(program_.literals[reg.number][component]);
    case RegisterFile::Temp:
    case RegisterFile::Output: {
      const std::optional<size_t> variable = variableOf(reg.file, reg.number);
      if (variable && variables[*variable + component] != kUnset) {
        return variables[*variable + component];
      }
      return fresh(Origin::Unwritten);
    }
    case RegisterFile::ImmediateConstant:
      if (!reg.index && reg.offset < program_.declarations.immediateConstants.size()) {
        return literal(program_.declarations.immediateConstants[reg.offset][component]);
      }
      [[fallthrough]];
    case RegisterFile::Constant:
    case RegisterFile::Indexed:
    case RegisterFile::Global:
    case RegisterFile::Shared: {
      const Memory memory = memoryOf(reg, component);
      return load(memory, addressOf(reg), component, &reg);
    }
    default: return fresh(Origin::Builtin);
  }
}

ValueId FlowBuilder::select(const Source& source, unsigned component) {
  const Selector selector = source.swizzle[component];
  if (selector >= Selector::Zero) return literal(selector == Selector::One ? kFloatOneBits : 0);
  return read(source.reg, static_cast<unsigned>(selector));
}

Use FlowBuilder::operand(unsigned position, unsigned component, Role role) {
  const Source& source = instruction_->sources[position];
  Use use = {select(source, component), info_->sources[position].type, role,
             static_cast<uint8_t>(position), static_cast<uint8_t>(component)};
  const bool divides = component < source.divideByComponent;
  const bool recomputes = source.invert || source.bias || source.timesTwo || source.sign || divides;
  const uint32_t changes = ((source.negate >> component & 1) != 0 ? kNegated : 0U) |
                           (source.absolute ? kAbsolute : 0U) | (recomputes ? kRecomputed : 0U);
  if (changes == 0 || isPairType(use.type)) return use;
  Uses operands = {{use.value, recomputes ? Type::Float : use.type, Role::Value, use.source}};
  if (divides) operands.push_back({select(source, source.divideByComponent), Type::Float});
  use.value =
      append({.origin = Origin::Modified, .bits = changes, .operands = std::move(operands)});
  return use;
}

FlowBuilder::Uses FlowBuilder::operandsFor(unsigned component) {
  const Opcode opcode = instruction_->opcode;
  const bool testsFirst = info_->sources[0].type == Type::Bits &&
                          (info_->family == Family::Control || opcode == Opcode::CmovLogical ||
                           opcode == Opcode::DMovc);
  Uses operands;
  operands.reserve(instruction_->sources.size());
  for (unsigned position = 0; position < instruction_->sources.size(); ++position) {
    const SourceInfo source = info_->sources[position];
    const unsigned own = isPairType(source.type) ? 0x3 : 1U << component;
    for (unsigned rest = source.isComponentWise() ? own : source.components; rest != 0;
         rest &= rest - 1) {
      const Role role = testsFirst && position == 0 ? Role::Condition : Role::Value;
      operands.push_back(operand(position, std::countr_zero(rest), role));
    }
  }
  return operands;
}

ValueId FlowBuilder::result(Uses operands, unsigned component) {
  return append({.origin = Origin::Result,
                 .component = static_cast<uint8_t>(component),
                 .operands = std::move(operands)});
}

/// Returns the old value.
ValueId FlowBuilder::atomic() {
  const Memory memory = memoryOfInstruction();
  const Uses address = addressOfInstruction();
  const ValueId old = load(memory, address, 0, nullptr);
  Use stored =
      operand(info_->atomic == AtomicOp::CompareExchange ? info_->replacementSource : 1, 0);
  if (info_->atomic == AtomicOp::CompareExchange) {
    const ValueId expected = operand(info_->comparandSource, 0).value;
    append({.origin = Origin::Branch,
            .reaches = kReachesEffect,
            .operands = {{old, Type::None}, {expected, Type::None}}});
  } else if (info_->atomic != AtomicOp::Exchange) {
    Uses operands = {{old, Type::Int}, stored};
    if (info_->atomic == AtomicOp::MaskOr) operands.push_back(operand(2, 0));
    stored.value = result(std::move(operands), 0);
  }
  store(memory, address, {stored.value}, 0, nullptr);
  return old;
}

ValueId FlowBuilder::compute(unsigned component) {
  const Opcode opcode = instruction_->opcode;
  if (opcode == Opcode::Mov || opcode == Opcode::InvariantMove) return operand(0, component).value;
  if (info_->space == Space::AppendCounter) {
    return append({.origin = Origin::Result, .reaches = kReachesEffect});
  }
  if (info_->family == Family::Atomic) return atomic();
  if (info_->access == Access::Query) {
    return append({.origin = Origin::Query, .slot = memoryOfInstruction().slot});
  }
  if (info_->access == Access::Load) {
    const Memory memory = memoryOfInstruction();
    return load(memory, addressOfInstruction(), component, nullptr);
  }
  Uses operands = operandsFor(component);
  if (opcode == Opcode::Cmov) {
    const Register& kept = instruction_->destination->reg;
    const std::optional<size_t> variable = variableOf(kept.file, kept.number);
    if (variable && variables[*variable + component] != kUnset) {
      operands.push_back({variables[*variable + component]});
    }
  }
  return result(std::move(operands), component);
}

void FlowBuilder::storeSources() {
  const Memory memory = memoryOfInstruction();
  const Uses address = addressOfInstruction();
  const unsigned last = instruction_->sources.size() - 1;
  for (unsigned component = 0; component < 4; ++component) {
    const bool isStored = instruction_->destination
                              ? instruction_->destination->mask[component] == ComponentWrite::Result
                              : (info_->sources[last].components >> component & 1) != 0;
    if (isStored) store(memory, address, operand(last, component), component, nullptr);
  }
}

void FlowBuilder::write(const Destination& destination) {
  const Shape shape = info_->result.shape;
  const unsigned distinct = shape == Shape::Broadcast ? 1 : (shape == Shape::Pair ? 2 : 4);
  const bool rescales = instruction_->suffixes.saturate || instruction_->suffixes.scaleLog2 != 0;
  Components results = {kUnset, kUnset, kUnset, kUnset}, written = results;
  if (info_->access == Access::Update) results[0] = compute(0);
  for (unsigned component = 0; component < 4; ++component) {
    const ComponentWrite mask = destination.mask[component];
    if (mask == ComponentWrite::Zero || mask == ComponentWrite::One) {
      written[component] = literal(mask == ComponentWrite::One ? kFloatOneBits : 0);
    }
    if (mask != ComponentWrite::Result || (info_->result.components >> component & 1) == 0)
      continue;
    ValueId& value = results[component % distinct];
    if (value == kUnset) value = compute(component % distinct);
    written[component] = value;
    if (!rescales || shape == Shape::Pair) continue;
    written[component] = append(
        {.origin = Origin::Modified, .bits = kRecomputed, .operands = {{value, Type::Float}}});
  }

  const Register& reg = destination.reg;
  const std::optional<size_t> variable = variableOf(reg.file, reg.number);
  for (unsigned component = 0; component < 4; ++component) {
    if (written[component] == kUnset) continue;
    if (variable) {
      variables[*variable + component] = written[component];
    } else {
      const Memory memory = memoryOf(reg, component);
      store(memory, addressOf(reg), {written[component]}, component, &reg);
    }
  }
}

void FlowBuilder::add(const Instruction& instruction) {
  instruction_ = &instruction;
  info_ = &infoOf(instruction.opcode);
  if (info_->space == Space::SharedRegisters) return;
  if (info_->access == Access::Store) {
    storeSources();
  } else if (instruction.destination) {
    write(*instruction.destination);
  } else if (info_->family == Family::Atomic) {
    atomic();
  } else if (!instruction.sources.empty()) {
    append({.origin = Origin::Branch, .reaches = kReachesEffect, .operands = operandsFor(0)});
  }
}

void FlowBuilder::storeOutputs() {
  instruction_ = nullptr;
  for (unsigned variable = 0; variable < 4 * kMaxOutputs; ++variable) {
    if (variables[variable] == kUnset) continue;
    append({.origin = Origin::Store,
            .component = static_cast<uint8_t>(variable % 4),
            .reaches = static_cast<uint8_t>(1U << variable % 4),
            .slot = slotOf(SlotKind::Output, variable / 4),
            .operands = {{variables[variable]}}});
  }
}

}  // namespace ilium::il
