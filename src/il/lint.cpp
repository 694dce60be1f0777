#include "il/lint.h"

#include <algorithm>
#include <bit>
#include <set>

#include "support/float_text.h"

namespace ilium::il {
namespace {

class Linter {
 public:
  Linter(const DataFlow& flow, const Typing& typing, const Notation& notation)
      : flow_(flow), typing_(typing), notation_(notation) {}

  void checkValues() {
    for (const FlowValue& value : flow_.values) {
      if (value.reaches == 0) continue;
      if (isUnwritten(value)) checkUnwritten(value);
      if (value.instruction == nullptr) continue;
      for (const Use& use : value.operands) {
        if (flow_.values[use.value].origin == Origin::Literal) {
          checkLiteral(value, use);
        } else if (use.role == Role::Address) {
          checkAddress(value, use);
        }
      }
    }
  }

  void checkLoops() {
    // For each value, one more than the latest of its sources that may differ between iterations.
    std::vector<ValueId> changesAt(flow_.values.size());
    for (ValueId id = 0; id < flow_.values.size(); ++id) {
      const FlowValue& value = flow_.values[id];
      if (mayChange(value)) changesAt[id] = id + 1;
      for (const Use& use : value.operands) {
        changesAt[id] = std::max(changesAt[id], changesAt[use.value]);
      }
    }
    for (const FlowLoop& loop : flow_.loops) {
      if (!loop.repeats) continue;
      bool decides = false;
      for (ValueId id = loop.first; id < loop.end && !decides; ++id) {
        decides = flow_.values[id].origin == Origin::Branch && changesAt[id] > loop.first;
      }
      if (!loop.exits) {
        warn(loop.location, "this loop has no exit; add a break, such as 'break_logicalz'");
      } else if (!decides) {
        warn(loop.location,
             "nothing in this loop changes what its exit tests, so it never ends "
             "once it repeats");
      }
    }
  }

  void checkOutputs(const Interface& interface) {
    for (const auto& [number, location] : notation_.outputs) {
      const std::optional<size_t> slot = interface.find(SlotKind::Output, number);
      if (!slot || interface.slots[*slot].written) continue;
      warn(location, fmt::format("'o{}' is declared, but never written", number));
    }
  }

  std::vector<Diagnostic> takeWarnings() { return std::move(warnings_); }

 private:
  static bool isUnwritten(const FlowValue& value) {
    if (value.origin != Origin::Load) return value.origin == Origin::Unwritten;
    return value.reg && value.reg->file == RegisterFile::Indexed &&
           std::ranges::all_of(value.operands,
                               [](const Use& use) { return use.role == Role::Address; });
  }

  static bool mayChange(const FlowValue& value) {
    switch (value.origin) {
      case Origin::LoopMerge: return value.operands.size() > 1;
      case Origin::Load: return !value.reg || value.reg->file != RegisterFile::Constant;
      case Origin::Builtin: return value.reg->file == RegisterFile::Timer;
      case Origin::Result: return value.operands.empty();
      default: return false;
    }
  }

  /// One warning for a place, whichever of its components are at fault.
  void warn(Location at, const std::string& message) {
    if (warned_.emplace(at.line, at.column).second)
      warnings_.push_back({Severity::Warning, at, message});
  }

  static Location locationOf(const FlowValue& user, const Use& use) {
    if (user.reg) return user.reg->location;
    const std::vector<Source>& sources = user.instruction->sources;
    return use.source < sources.size() ? sources[use.source].reg.location
                                       : user.instruction->location;
  }

  // An output may have one channel, so its y, z and w need not be written.
  void checkUnwritten(const FlowValue& value) {
    if ((value.reaches & (kReachesEffect | 1)) == 0) return;
    if (!unwritten_.emplace(value.reg->file, value.reg->number).second) return;
    warn(value.reg->location,
         fmt::format("component {} of this register is read, but is never written before this",
                     "xyzw"[value.component]));
  }

  void checkLiteral(const FlowValue& user, const Use& use) {
    const uint32_t bits = flow_.values[use.value].bits;
    if (bits << 1 == 0) return;
    const std::string_view mnemonic = infoOf(user.instruction->opcode).mnemonic();
    const bool isFloat = notation_.floats.contains(bits);
    const bool isDenormal = (bits & 0x7FFFFFFF) < 1U << 23;
    const bool isInteger =
        isDenormal || (notation_.decimals.contains(bits) && !isEverydayFloat(bits));
    if (use.type == Type::Float && isInteger && !isFloat) {
      warn(locationOf(user, use),
           fmt::format("'{0}' takes a float, but this is the integer {1}, which it reads as {2}; "
                       "write {1}.0",
                       mnemonic, static_cast<int32_t>(bits),
                       isDenormal ? 0.0F : std::bit_cast<float>(bits)));
    } else if (isFloat && !notation_.decimals.contains(bits) && needsInteger(user, use)) {
      warn(locationOf(user, use),
           fmt::format("{} takes an integer, but this is the float {}, which it reads as {}; "
                       "write it without a point",
                       user.reg ? "an index" : fmt::format("'{}'", mnemonic),
                       floatText(std::bit_cast<float>(bits)), static_cast<int32_t>(bits)));
    }
  }

  // Logic on a float is an idiom, and so is integer arithmetic between the bits of two floats.
  bool needsInteger(const FlowValue& user, const Use& use) const {
    const Opcode opcode = user.instruction->opcode;
    const bool isShift = opcode == Opcode::IShl || opcode == Opcode::IShr || opcode == Opcode::UShr;
    if (use.type != Type::Int && !(isShift && use.type == Type::Bits)) return false;
    return use.role == Role::Address || std::ranges::none_of(user.operands, [&](const Use& other) {
             return typing_.originOf(other.value).has(Traits::kFloat);
           });
  }

  /// Whether integer arithmetic scales or offsets a float. Masks and right shifts take one apart.
  bool isScaledFloat(ValueId id, unsigned depth = 4) const {
    using enum Opcode;
    constexpr Opcode kArithmetic[] = {IShl, IAdd,   IMul,   UMul,   IMad,
                                      UMad, IMul24, UMul24, IMad24, UMad24};
    const FlowValue& value = flow_.values[id];
    if (depth == 0 || value.origin != Origin::Result ||
        std::ranges::count(kArithmetic, value.instruction->opcode) == 0) {
      return false;
    }
    return std::ranges::any_of(value.operands, [&](const Use& use) {
      const Traits origin = typing_.originOf(use.value);
      const bool isFloat = origin.has(Traits::kFloat) && origin.type() == ValueType::Float;
      return (isFloat && !origin.has(Traits::kPooled)) || isScaledFloat(use.value, depth - 1);
    });
  }

  void checkAddress(const FlowValue& user, const Use& use) {
    const Traits origin = typing_.originOf(use.value);
    if (origin.isMixed() || origin.has(Traits::kCopied | Traits::kPooled)) return;
    if (use.type == Type::Int && (origin.has(Traits::kFloat) || isScaledFloat(use.value))) {
      warn(
          locationOf(user, use),
          "this address is a float, whose bits will be read as an integer; convert it with 'ftoi'");
    } else if (use.type == Type::Float && origin.has(Traits::kInteger)) {
      warn(locationOf(user, use),
           "this coordinate is an integer, whose bits will be read as a float; convert it with "
           "'itof', or use 'load'");
    }
  }

  const DataFlow& flow_;
  const Typing& typing_;
  const Notation& notation_;
  std::vector<Diagnostic> warnings_;
  std::set<std::pair<uint32_t, uint32_t>> warned_;
  std::set<std::pair<RegisterFile, uint32_t>> unwritten_;
};

}  // namespace

std::vector<Diagnostic> lint(const Interface& interface, const DataFlow& flow, const Typing& typing,
                             const Notation& notation) {
  Linter linter(flow, typing, notation);
  linter.checkValues();
  linter.checkLoops();
  linter.checkOutputs(interface);
  return linter.takeWarnings();
}

}  // namespace ilium::il
