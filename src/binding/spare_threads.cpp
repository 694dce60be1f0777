#include "binding/spare_threads.h"

#include <algorithm>
#include <bit>
#include <set>

#include "binding/spare_values.h"

namespace ilium::binding {
namespace {

bool isAtomic(const il::Instruction& instruction) {
  return infoOf(instruction.opcode).family == il::Family::Atomic;
}

bool involvesOtherThreads(const il::Instruction& instruction) {
  const il::Space space = infoOf(instruction.opcode).space;
  return space == il::Space::Lds || space == il::Space::ThreadLds ||
         instruction.suffixes.fence.threads;
}

class SpareEffectFinder {
 public:
  SpareEffectFinder(const il::Program& program, const il::DataFlow& flow,
                    std::span<const Footprint> slots)
      : program_(program),
        values_(flow.values),
        slots_(slots),
        spare_(spareValuesOf(program, flow, slots)) {}

  std::optional<SpareEffects> find() {
    for (il::ValueId id = 0; id < values_.size(); ++id) {
      const il::FlowValue& value = values_[id];
      if (value.reaches == 0 || value.instruction == nullptr) continue;
      if (checksLength(id)) return std::nullopt;
      if (mixesInZeros(value)) harmful_.push_back(&value);
      if (value.origin == il::Origin::Branch && !isAtomic(*value.instruction)) noteBranch(id);
      if (value.origin == il::Origin::Store ||
          (value.origin == il::Origin::Result &&
           infoOf(value.instruction->opcode).space == il::Space::AppendCounter)) {
        effects_.emplace(value.instruction, &value);
      }
    }
    walk(program_.main, {});
    if (harmful_.empty()) return std::nullopt;

    SpareEffects found = {harmful_.front()->instruction->location.line, true};
    forEachInstruction(program_, [&](const il::Instruction& instruction) {
      found.canEndEarly &= !involvesOtherThreads(instruction);
    });
    for (const il::FlowValue* effect : harmful_) {
      const std::optional<DataSource> source = sourceOfAtomic(*effect);
      if (!source ||
          (!found.atomics.empty() && found.atomics.begin()->second.slot != source->slot)) {
        found.line = effect->instruction->location.line;
        found.atomics.clear();
        break;
      }
      found.atomics.emplace(effect->instruction, *source);
    }
    return found;
  }

 private:
  /// How a spare thread comes to an instruction.
  struct Path {
    bool isTaken = true;
    bool dependsOnData = false;
  };
  struct Decision {
    bool mayTake = false, maySkip = false, dependsOnData = false;
  };

  bool checksLength(il::ValueId id) const {
    using enum il::Opcode;
    constexpr il::Opcode kComparisons[] = {Lt, Ge, ILt, IGe, ULt, UGe, IfC, BreakC, ContinueC};
    const il::FlowValue& value = values_[id];
    return (value.origin == il::Origin::Result || value.origin == il::Origin::Branch) &&
           spare_[id].sources == (SpareValue::kPosition | SpareValue::kLength) &&
           std::ranges::count(kComparisons, value.instruction->opcode) > 0;
  }

  /// Whether it combines the data of several threads by anything but a sum to which the spare ones
  /// add zero.
  bool mixesInZeros(const il::FlowValue& value) const {
    const bool computes = value.origin == il::Origin::Result || value.origin == il::Origin::Branch;
    if (!computes || isAtomic(*value.instruction)) return false;
    std::set<il::ValueId> data;
    bool isShared = false, allZero = true;
    for (const il::Use& use : value.operands) {
      const SpareValue& operand = spare_[use.value];
      if (!operand.has(SpareValue::kData)) continue;
      // The two halves of a 64-bit number are one operand.
      const bool isPair = use.type == il::Type::Double || use.type == il::Type::Int64;
      if (!isPair || use.component % 2 == 0) data.insert(use.value);
      isShared |= operand.has(SpareValue::kShared);
      allZero &= operand.isZero();
    }
    const il::Opcode opcode = value.instruction->opcode;
    const bool isRatio = opcode == il::Opcode::Div || opcode == il::Opcode::DDiv;
    return isShared && data.size() > 1 && !(allZero && (isRatio || ignoresZero(opcode)));
  }

  void noteBranch(il::ValueId id) {
    const SpareValue& condition = spare_[id];
    Decision& decision = decisions_[values_[id].instruction];
    decision.mayTake |= !condition.isZero();
    decision.maySkip |= condition.knowledge != SpareValue::kExact || condition.isZero();
    decision.dependsOnData |= condition.has(SpareValue::kData);
  }

  /// Of a store, an atomic or an append that a spare thread runs.
  bool isHarmful(const il::FlowValue& effect, Path path) const {
    if (effect.origin != il::Origin::Store) return true;
    const il::Instruction& instruction = *effect.instruction;
    const bool isOwn =
        effect.slot ? slots_[*effect.slot].isPositional ||
                          (slots_[*effect.slot].isLinear() && slots_[*effect.slot].perGroup == 0)
                    : !involvesOtherThreads(instruction);
    if (isOwn) return false;
    const bool isPlacedByData = std::ranges::any_of(effect.operands, [&](const il::Use& use) {
      return use.role == il::Role::Address && spare_[use.value].has(SpareValue::kData);
    });
    il::ValueId stored = effect.operands.back().value;
    if (!isAtomic(instruction)) {
      const bool isFlag = path.dependsOnData && !spare_[stored].has(SpareValue::kData);
      return isPlacedByData || isFlag;
    }
    const il::AtomicOp operation = infoOf(instruction.opcode).atomic;
    if (operation != il::AtomicOp::Exchange && operation != il::AtomicOp::CompareExchange) {
      stored = values_[stored].operands[1].value;
    }
    const SpareValue& operand = spare_[stored];
    if (operand.isZero() && ignoresZero(instruction.opcode)) return false;
    // Any thread of the group may publish what the group has counted.
    return isPlacedByData || !operand.has(SpareValue::kShared) || operand.has(SpareValue::kData);
  }

  void walk(const il::Body& body, Path path) {
    using enum il::Opcode;
    struct Block {
      Path entry;
      bool mayBypass = true;
      bool hasJump = false;
    };
    std::vector<Block> blocks;
    for (const il::Instruction& instruction : body) {
      for (auto [effect, end] = effects_.equal_range(&instruction); effect != end; ++effect) {
        if (path.isTaken && isHarmful(*effect->second, path)) harmful_.push_back(effect->second);
      }
      const auto noted = decisions_.find(&instruction);
      const Decision decision = noted != decisions_.end() ? noted->second : Decision{true, false};
      const Path taken = {path.isTaken && decision.mayTake,
                          path.dependsOnData || decision.dependsOnData};
      switch (instruction.opcode) {
        case IfZ:
        case IfNz:
        case IfC:
          blocks.push_back({path, path.isTaken && decision.maySkip});
          path = taken;
          break;
        case Switch:
        case WhileLoop:
          blocks.push_back({path, path.isTaken});
          path.dependsOnData = taken.dependsOnData;
          break;
        case Else: std::swap(path.isTaken, blocks.back().mayBypass); break;
        case Case:
        case Default: path.isTaken = blocks.back().entry.isTaken; break;
        case EndIf:
        case EndSwitch:
        case EndLoop:
          path.isTaken |= blocks.back().mayBypass;
          if (!blocks.back().hasJump) path.dependsOnData = blocks.back().entry.dependsOnData;
          blocks.pop_back();
          break;
        case Call:
        case CallZ:
        case CallNz:
          if (taken.isTaken && called_.emplace(instruction.label, taken.dependsOnData).second) {
            walk(program_.functions.at(instruction.label), taken);
          }
          break;
        case Break:
        case BreakZ:
        case BreakNz:
        case BreakC:
        case Continue:
        case ContinueZ:
        case ContinueNz:
        case ContinueC:
        case Ret:
        case RetZ:
        case RetNz:
          path = {path.isTaken && decision.maySkip, taken.dependsOnData};
          for (Block& block : blocks) block.hasJump = true;
          break;
        default: break;
      }
    }
  }

  /// The first byte of a loaded word that its user looks at.
  std::optional<uint32_t> firstByteUsed(const il::FlowValue& user) const {
    using enum il::Opcode;
    if (user.origin != il::Origin::Result) return 0;
    const auto literal = [&](size_t position) -> std::optional<uint32_t> {
      const il::FlowValue& operand = values_[user.operands[position].value];
      return operand.origin == il::Origin::Literal ? std::optional(operand.bits) : std::nullopt;
    };
    switch (user.instruction->opcode) {
      case UBitExtract:
      case IBitExtract:
      case UShr:
      case IShr:
        if (const auto shift = literal(1)) return *shift % 32 / 8;
        return std::nullopt;
      case IAnd:
        if (const auto mask = literal(0) ? literal(0) : literal(1))
          return std::countr_zero(*mask) / 8;
        return std::nullopt;
      case Unpack1: return 1;
      case Unpack2: return 2;
      case Unpack3: return 3;
      case IShl: return std::nullopt;
      default: return 0;
    }
  }

  bool isInMain(const il::Instruction* instruction) const {
    return !std::less()(instruction, program_.main.data()) &&
           std::less()(instruction, program_.main.data() + program_.main.size());
  }

  /// If the atomic returns nothing, and all the data in its operands comes straight from one place.
  std::optional<DataSource> sourceOfAtomic(const il::FlowValue& effect) const {
    const il::Instruction* atomic = effect.instruction;
    if (effect.origin != il::Origin::Store || !isAtomic(*atomic) || atomic->destination ||
        infoOf(atomic->opcode).atomic == il::AtomicOp::CompareExchange || !isInMain(atomic)) {
      return std::nullopt;
    }
    std::optional<DataSource> source;
    std::vector<const il::FlowValue*> pending = {&effect};
    std::set<il::ValueId> seen;
    while (!pending.empty()) {
      const il::FlowValue& user = *pending.back();
      pending.pop_back();
      for (const il::Use& use : user.operands) {
        const il::FlowValue& value = values_[use.value];
        const bool isOldWord = value.origin == il::Origin::Load && value.instruction == atomic;
        if (isOldWord || !spare_[use.value].has(SpareValue::kData)) continue;
        if (value.origin == il::Origin::Result || value.origin == il::Origin::Modified) {
          if (seen.insert(use.value).second) pending.push_back(&value);
          continue;
        }
        const std::optional<uint32_t> byte = firstByteUsed(user);
        if (!byte || !loadsData(value, slots_) || !isInMain(value.instruction) ||
            (value.instruction->opcode != il::Opcode::UavRawLoad &&
             value.instruction->opcode != il::Opcode::SrvRawLoad) ||
            value.reg) {
          return std::nullopt;
        }
        const DataSource found = {value.instruction, *value.slot, 4U * value.component + *byte};
        if (found != source.value_or(found)) return std::nullopt;
        source = found;
      }
    }
    return source;
  }

  const il::Program& program_;
  const std::vector<il::FlowValue>& values_;
  std::span<const Footprint> slots_;
  std::vector<SpareValue> spare_;
  std::map<const il::Instruction*, Decision> decisions_;
  std::multimap<const il::Instruction*, const il::FlowValue*> effects_;
  std::set<std::pair<uint32_t, bool>> called_;
  std::vector<const il::FlowValue*> harmful_;
};

}  // namespace

std::optional<SpareEffects> spareEffectsOf(const il::Program& program, const il::DataFlow& flow,
                                           std::span<const Footprint> slots) {
  if (program.kind != il::KernelKind::Compute) return std::nullopt;
  return SpareEffectFinder(program, flow, slots).find();
}

}  // namespace ilium::binding
