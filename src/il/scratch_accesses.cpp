#include "il/scratch_accesses.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace ilium::il {
namespace {

/// Beyond this many pairs of a load and a store, every load may read every store of its area.
constexpr uint64_t kMaxAccessPairs = uint64_t{1} << 20;
constexpr int64_t kUnbounded = int64_t{1} << 30;

/// The integers from `low` to `high` that differ from `anchor` by a multiple of `step`.
struct StridedRange {
  int64_t low = -kUnbounded, high = kUnbounded, step = 1, anchor = 0;

  static StridedRange of(int64_t number) { return {number, number, 0, number}; }
  bool isConstant() const { return step == 0; }
  bool isBounded() const { return low > -kUnbounded && high < kUnbounded; }
  bool meets(const StridedRange& other) const {
    const int64_t common = std::gcd(step, other.step);
    return low <= other.high && other.low <= high &&
           (common == 0 || (anchor - other.anchor) % common == 0);
  }
};

/// Keeps the numbers small enough to multiply.
StridedRange limited(StridedRange range, bool isBounded) {
  if (range.step > kUnbounded || std::abs(range.anchor) > kUnbounded) return {};
  if (isBounded && range.isBounded()) return range;
  return {.step = std::max<int64_t>(range.step, 1), .anchor = range.anchor};
}

StridedRange operator+(const StridedRange& a, const StridedRange& b) {
  return limited({a.low + b.low, a.high + b.high, std::gcd(a.step, b.step), a.anchor + b.anchor},
                 a.isBounded() && b.isBounded());
}

StridedRange operator*(StridedRange a, StridedRange b) {
  if (!b.isConstant()) std::swap(a, b);
  if (!b.isConstant()) return {};
  const int64_t first = a.low * b.anchor, last = a.high * b.anchor;
  return limited({std::min(first, last), std::max(first, last), std::abs(a.step * b.anchor),
                  a.anchor * b.anchor},
                 a.isBounded());
}

/// What is known of a value that may be an address.
struct AddressValue {
  StridedRange range;
  ValueId number = 0;  ///< The first value that is computed in the same way.
  bool variesInLoop = false;
};

/// An access with its address worked out.
struct PlacedAccess : ScratchAccess {
  StridedRange range;
  std::vector<ValueId> numbers;
  bool variesInLoop = false;
  bool isAtomic = false;
  bool overwrites = false;  ///< A store of a whole word, whatever was there.
  ValueId loopFirst = 0;    ///< Of the innermost loop around it.

  bool hasAddressOf(const PlacedAccess& other) const {
    if (range.isConstant() && other.range.isConstant()) return range.anchor == other.range.anchor;
    return numbers == other.numbers && offset == other.offset;
  }
};

class ScratchLinker {
 public:
  ScratchLinker(const Program& program, DataFlow& flow)
      : declared_(program.declarations), flow_(flow), addresses_(flow.values.size()) {
    for (ValueId id = 0; id < addresses_.size(); ++id) describe(id);
  }

  void link(const ScratchArea& area, const std::vector<ScratchAccess>& accesses) {
    std::vector<PlacedAccess> loads, stores;
    for (const ScratchAccess& access : accesses) {
      const bool isLoad = flow_.values[access.value].origin == Origin::Load;
      (isLoad ? loads : stores).push_back(place(area, access));
    }
    pairs_ += uint64_t{loads.size()} * stores.size();
    if (pairs_ > kMaxAccessPairs) return linkThroughPool(loads, stores);
    // Other groups, and earlier launches, are at any point of the program.
    const bool isOrdered = area.kind != ScratchArea::kGds && area.kind != ScratchArea::kShared;
    const bool isPrivate = area.kind == ScratchArea::kIndexed || area.kind == ScratchArea::kPrivate;
    for (const PlacedAccess& load : loads) {
      std::vector<const PlacedAccess*> overlapping, reaching;
      for (const PlacedAccess& store : stores) {
        if (store.range.meets(load.range)) overlapping.push_back(&store);
      }
      if (isOrdered) reaching = reachingStores(load, overlapping);
      if (reaching.empty() && !isPrivate) reaching = overlapping;
      for (const PlacedAccess* store : reaching) {
        addSource(load, store->value);
        if (!store->hasAddressOf(load)) flow_.values[load.value].bits |= kFromElsewhere;
      }
      if (reaching.size() > 1) flow_.values[load.value].bits |= kFromSeveral;
    }
  }

 private:
  StridedRange rangeOfResult(const FlowValue& value) const {
    using enum Opcode;
    const auto operand = [&](size_t at) { return addresses_[value.operands[at].value].range; };
    switch (value.instruction->opcode) {
      case IAdd: return operand(0) + operand(1);
      case ISub: return operand(0) + operand(1) * StridedRange::of(-1);
      case IMul:
      case UMul:
      case IMul24:
      case UMul24: return operand(0) * operand(1);
      case IMad:
      case UMad:
      case IMad24:
      case UMad24: return operand(0) * operand(1) + operand(2);
      case IShl:
        if (!operand(1).isConstant()) return {};
        return operand(0) * StridedRange::of(int64_t{1} << (operand(1).anchor & 31));
      case IAnd: {
        const StridedRange mask = operand(1).isConstant() ? operand(1) : operand(0);
        if (!mask.isConstant() || mask.anchor <= 0) return {};
        return {0, mask.anchor, mask.anchor & -mask.anchor};
      }
      default: return {};
    }
  }

  StridedRange rangeOf(const FlowValue& value) const {
    if (value.origin == Origin::Literal) {
      return limited(StridedRange::of(static_cast<int32_t>(value.bits)), true);
    }
    if (value.origin == Origin::Result) return rangeOfResult(value);
    if (value.origin != Origin::Builtin || !declared_.groupSize) return {};
    const Extent& group = *declared_.groupSize;
    if (value.reg->file == RegisterFile::IdInGroupFlat) {
      return {0, int64_t{group[0]} * group[1] * group[2] - 1};
    }
    const bool isLocalId = value.reg->file == RegisterFile::IdInGroup && value.component < 3;
    return isLocalId ? StridedRange{0, int64_t{group[value.component]} - 1} : StridedRange{};
  }

  void describe(ValueId id) {
    const FlowValue& value = flow_.values[id];
    AddressValue& address = addresses_[id] = {rangeOf(value), id, value.inLoop};
    std::vector<uint32_t> key = {static_cast<uint32_t>(value.origin)};
    const bool isConstantWord =
        value.origin == Origin::Load && value.reg && value.reg->file == RegisterFile::Constant;
    if (isConstantWord ||
        (value.origin == Origin::Builtin && value.reg->file != RegisterFile::Timer)) {
      key.insert(key.end(), {static_cast<uint32_t>(value.reg->file), value.reg->number,
                             value.reg->offset, value.component});
    } else if (value.origin == Origin::Result && !value.operands.empty() &&
               value.operands[0].type != Type::Float) {
      key.insert(key.end(), {static_cast<uint32_t>(value.instruction->opcode), value.component});
    } else if (value.origin != Origin::Literal) {
      return;
    }
    address.variesInLoop = false;
    for (const Use& use : value.operands) {
      key.push_back(addresses_[use.value].number);
      address.variesInLoop |= addresses_[use.value].variesInLoop;
    }
    if (key.size() > 1) address.number = numbers_.try_emplace(std::move(key), id).first->second;
  }

  /// The first value of the innermost loop around both.
  std::optional<ValueId> commonLoop(ValueId first, ValueId last) const {
    if (!flow_.values[first].inLoop || !flow_.values[last].inLoop) return std::nullopt;
    const auto loop = std::find_if(flow_.loops.rbegin(), flow_.loops.rend(), [&](const auto& each) {
      return each.first <= first && last < each.end;
    });
    return loop == flow_.loops.rend() ? std::nullopt : std::optional(loop->first);
  }

  PlacedAccess place(const ScratchArea& area, const ScratchAccess& access) const {
    const FlowValue& value = flow_.values[access.value];
    PlacedAccess placed = {access, StridedRange::of(access.offset)};
    for (const Use& use : value.operands) {
      if (use.role != Role::Address) continue;
      const AddressValue& address = addresses_[use.value];
      const uint32_t factor = placed.numbers.empty() ? access.stride : 1;
      placed.range = placed.range + address.range * StridedRange::of(factor);
      placed.numbers.push_back(address.number);
      placed.variesInLoop |= address.variesInLoop;
    }
    placed.loopFirst = commonLoop(access.value, access.value).value_or(0);
    placed.isAtomic = infoOf(value.instruction->opcode).family == Family::Atomic && !value.reg;
    const bool isNarrow = !value.reg && value.instruction->suffixes.accessBytes < 4;
    const bool isUnaligned =
        !value.reg && std::gcd(placed.range.step, placed.range.anchor) % 4 != 0;
    const bool hasAddress = area.kind != ScratchArea::kThreadLds;
    placed.overwrites = hasAddress && !isNarrow && !placed.isAtomic;
    if (!hasAddress) {
      placed.range = {};
    } else if (isNarrow || isUnaligned) {
      placed.range = placed.range + StridedRange{-3, 0};
    }
    return placed;
  }

  /// Those that come before the load, also in an earlier iteration, and are not overwritten since.
  std::vector<const PlacedAccess*> reachingStores(
      const PlacedAccess& load, const std::vector<const PlacedAccess*>& stores) const {
    constexpr size_t kMaxOverwriters = 64;
    std::vector<const PlacedAccess*> overwriters, reaching;
    for (const PlacedAccess* store : std::views::reverse(stores)) {
      if (store->overwrites && store->value < load.value && load.value < store->scopeEnd &&
          overwriters.size() < kMaxOverwriters) {
        overwriters.push_back(store);
      }
    }
    for (const PlacedAccess* store : stores) {
      const bool isEarlier = store->value < load.value;
      // An overwriter counts from here on.
      std::optional<ValueId> since = store->value + 1;
      if (!isEarlier) since = commonLoop(load.value, store->value);
      const auto hides = [&](const PlacedAccess* later) {
        const bool isSameIteration = isEarlier && later->loopFirst == store->loopFirst;
        return later->value >= *since &&
               (later->hasAddressOf(load) ||
                (later->hasAddressOf(*store) && (isSameIteration || !store->variesInLoop)));
      };
      const bool races = load.isAtomic && store->isAtomic && !isEarlier;
      if (races || (since && std::ranges::none_of(overwriters, hides))) reaching.push_back(store);
    }
    return reaching;
  }

  void addSource(const PlacedAccess& load, ValueId source) {
    FlowValue& value = flow_.values[load.value];
    const bool isNarrow = !value.reg && value.instruction->suffixes.accessBytes < 4;
    value.operands.push_back({source, isNarrow ? Type::Int : Type::Data});
  }

  void linkThroughPool(const std::vector<PlacedAccess>& loads,
                       const std::vector<PlacedAccess>& stores) {
    if (stores.empty()) return;
    FlowValue pool = {.origin = Origin::Pool};
    for (const PlacedAccess& store : stores) pool.operands.push_back({store.value});
    flow_.values.push_back(std::move(pool));
    for (const PlacedAccess& load : loads) {
      addSource(load, flow_.values.size() - 1);
      flow_.values[load.value].bits |= kFromSeveral | kFromElsewhere;
    }
  }

  const Declarations& declared_;
  DataFlow& flow_;
  std::vector<AddressValue> addresses_;
  std::map<std::vector<uint32_t>, ValueId> numbers_;
  uint64_t pairs_ = 0;
};

}  // namespace

void linkLoadsToStores(const Program& program, const ScratchAccesses& accesses, DataFlow& flow) {
  if (accesses.empty()) return;
  ScratchLinker linker(program, flow);
  for (const auto& [area, inArea] : accesses) linker.link(area, inArea);
}

}  // namespace ilium::il
