#include "random/tiles.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "il/limits.h"

namespace ilium::random {
namespace {

using il::BufferKind, il::Space;

constexpr uint32_t kTileRows = 2;
/// Room for the base, a displacement and the part of it that varies.
constexpr uint32_t kSparePositions = 8;

/// Permutations keep a thread within its aligned block of this many positions.
uint32_t blockOf(const Plan& plan, const Tiling& tiling) {
  const uint32_t threads = plan.groupThreads();
  return std::min(il::kWavefrontSize,
                  tiling.padded ? std::bit_ceil(threads) : 1U << std::countr_zero(threads));
}

uint32_t groupPositions(const Plan& plan, const Tiling& tiling) {
  if (!tiling.padded) return plan.groupThreads();
  return plan.groupWavefronts() * (blockOf(plan, tiling) + kSparePositions);
}

uint32_t rowPositions(const Plan& plan, const Tiling& tiling) {
  return groupPositions(plan, tiling) * (tiling.isLocal() ? 1 : plan.groups()) + kSparePositions;
}

bool mayLeavePosition(const Plan& plan, const Tiling& tiling) {
  const bool alone = plan.groupWavefronts() == 1 && (tiling.isLocal() || plan.groups() == 1);
  return tiling.padded || alone || plan.racesAtEdges;
}

class TilingPlanner {
 public:
  TilingPlanner(Dice& dice, Plan& plan) : dice_(dice), plan_(plan) {}

  void add(Space space) {
    Tiling tiling = {.cellBytes = space == Space::None ? 16 : dice_.pick({4U, 4U, 4U, 8U, 16U}),
                     .cells = dice_.pick({1U, 1U, 1U, 2U, 3U, 4U}),
                     .padded = dice_.percent(50),
                     .ownChance = dice_.pick({30U, 60U, 90U, 100U})};
    if (dice_.percent(25)) tiling.base = dice_.below(3);
    const bool narrow = (space == Space::Uav || space == Space::Lds) && dice_.percent(10);
    if (narrow) tiling.cellBytes = dice_.pick({1, 2});
    addView(tiling, space);
    const bool bound = space == Space::None || space == Space::Uav;
    while (bound && tiling.views.size() < 3 && dice_.percent(35)) addView(tiling, Space::Uav);

    const uint32_t cells = kTileRows * rowPositions(plan_, tiling) * tiling.cells;
    bound ? bind(tiling, cells) : allocate(tiling, cells);
    plan_.tilings.push_back(std::move(tiling));
  }

  /// Of each wavefront's threads among themselves.
  void addPermutation() {
    std::vector<uint32_t> table(plan_.groupThreads());
    std::iota(table.begin(), table.end(), 0);
    for (uint32_t thread = 0; thread < table.size(); ++thread) {
      std::swap(table[thread], table[thread - dice_.below(thread % il::kWavefrontSize + 1)]);
    }
    plan_.data.push_back(Data::ofWords({il::SlotKind::Srv, kPermutationSrv}, table));
  }

 private:
  void addView(Tiling& tiling, Space space) {
    using enum BufferKind;
    Buffer view{space, space == Space::Uav ? nextUav_++ : kTiledAllocation, {Typed}};
    BufferKind& kind = view.declaration.kind;
    if (space == Space::Uav) kind = dice_.pick({Raw, Raw, Structured, Typed, Arena});
    if (space == Space::Lds || space == Space::Gds) kind = dice_.pick({Raw, Raw, Structured});
    if (tiling.cellBytes < 4) kind = space == Space::Uav ? Arena : Raw;
    if (kind == Structured) view.declaration.stride = tiling.cells * tiling.cellBytes;
    tiling.views.push_back(view);
  }

  void allocate(Tiling& tiling, uint32_t cells) {
    il::BufferDeclaration& declaration = tiling.views[0].declaration;
    const uint32_t unit = std::max(declaration.stride, 4U);
    declaration.bytes = std::min(cells * tiling.cellBytes, il::kMaxLdsBytes / 4) / unit * unit;
  }

  void bind(Tiling& tiling, uint32_t cells) {
    const uint32_t channels = std::max(tiling.cellBytes / 4, 1U);
    Data data = {{}, il::Format::of(il::Encoding::Uint, 32, channels)};
    data.width = cells * tiling.cellBytes / (4 * channels);
    for (Buffer& view : tiling.views) {
      data.slots.push_back(view.space == Space::None ? il::Slot{il::SlotKind::Global}
                                                     : il::Slot{il::SlotKind::Uav, view.id});
      if (view.space != Space::Uav || view.declaration.kind != BufferKind::Typed) continue;
      view.declaration.dimensions = dice_.pick({il::Dimensions::Buffer, il::Dimensions::OneD});
      if (tiling.views.size() > 1 || dice_.percent(60)) continue;
      view.declaration.dimensions = il::Dimensions::TwoD;
      data.width = view.units = dice_.pick({4, 16, 64});
      data.height = (cells + view.units - 1) / view.units;
    }
    data.bytes.resize(size_t{data.width} * data.height * data.format.bytes());
    for (uint8_t& byte : data.bytes) byte = dice_.bits();
    plan_.data.push_back(std::move(data));
  }

  Dice& dice_;
  Plan& plan_;
  uint32_t nextUav_ = kFirstTiledUav;
};

/// A number that is the same for a wavefront's active threads, and that no compiler can know.
std::string changingNumber(Writer& w) {
  if (w.counters.empty() || w.dice.percent(25)) return "vThreadGrpIdFlat.x";
  return fmt::format("r{}.x", w.dice.pick(w.counters));
}

/// A literal, or the same number from a constant buffer.
std::string amount(Writer& w, uint32_t value) {
  return w.dice.percent(30) ? w.parameter(value) : w.integer(value);
}

/// Leaves the flat form of a 3D id in component x of `to`.
void writeFlatId(Writer& w, uint32_t to, std::string_view id, const il::Extent& size) {
  if (w.dice.percent(70)) return w.line("mov r{}.x, {}Flat.x", to, id);
  if (size[1] * size[2] == 1) return w.line("mov r{}.x, {}.x", to, id);
  w.line("imad r{0}.x, {1}.z, {2}, {1}.y", to, id, w.integer(size[1]));
  w.line("imad r{0}.x, r{0}.x, {2}, {1}.x", to, id, w.integer(size[0]));
}

/// Rearranges the threads of a whole group that is one wavefront.
void permuteGroup(Writer& w, uint32_t r) {
  const il::Extent& size = w.plan.groupSize;
  const uint32_t threads = w.plan.groupThreads();
  const uint32_t kind = w.dice.below(3);
  if (kind == 0) {
    w.line("iadd r{0}.x, r{0}.x_neg(xyzw), {1}", r, amount(w, threads - 1));
  } else if (kind == 1 && size[0] < threads) {
    w.line("imad r{}.x, vTidInGrp.x, {}, vTidInGrp.y", r, w.integer(size[1]));
    w.line("imad r{0}.x, r{0}.x, {1}, vTidInGrp.z", r, w.integer(size[2]));
  } else {
    w.line("iadd r{0}.x, r{0}.x, {1}", r, amount(w, w.dice.between(1, 40)));
    w.line("umod r{0}.x, r{0}.x, {1}", r, w.integer(threads));
  }
}

void permuteBlocks(Writer& w, uint32_t r, uint32_t block) {
  Dice& dice = w.dice;
  const uint32_t kind = dice.below(100);
  if (kind < 45) {
    const uint32_t flips = dice.pick({1, 1, 2, 7, 8, 16, 32, 63, 63});
    return w.line("ixor r{0}.x, r{0}.x, {1}", r, amount(w, flips & (block - 1)));
  }
  if (kind < 60) {
    w.line("{0} r{1}.y, r{1}.x, {2}", dice.pick({"ixor", "iadd"}), r, changingNumber(w));
  } else {
    w.line("imad r{0}.y, r{0}.x, {1}, {2}", r, amount(w, dice.pick({1, 1, 3, 5, 33, -1})),
           amount(w, dice.pick({0, 1, 1, 4, 31, 32, -1})));
  }
  w.line("bfi r{0}.x, {1}, r{0}.y, r{0}.x", r, w.integer(block - 1));
}

void gatherBlocks(Writer& w, uint32_t r, uint32_t block, Spread spread) {
  Dice& dice = w.dice;
  const uint32_t kind = dice.below(100);
  if (spread == Spread::Chased) {
    w.line("ushr r{}.y, r{}.x, {}", r, kChecksum, w.integer(dice.below(8)));
  } else if (kind < 40) {
    w.line("mov r{}.y, {}", r, amount(w, dice.pick({0, 0, 1, 31, 63})));
  } else if (kind < 55) {
    w.line("mov r{}.y, vTidInGrp.{}", r, dice.pick({'x', 'y'}));
  } else if (kind < 75) {
    w.line("ushr r{0}.y, r{0}.x, {1}", r, w.integer(dice.between(1, 5)));
  } else {
    w.line("iand r{0}.y, r{0}.x, {1}", r, w.integer(dice.pick({1, 3, 31, -2, -16})));
  }
  w.line("bfi r{0}.x, {1}, r{0}.y, r{0}.x", r, w.integer(block - 1));
}

}  // namespace

void planTilings(Dice& dice, Plan& plan) {
  std::vector<Space> spaces = {Space::Uav, Space::Uav, Space::Uav, Space::Gds};
  if (!plan.binds(il::SlotKind::Global)) spaces.insert(spaces.end(), 5, Space::None);
  if (plan.ldsWordsPerThread == 0) spaces.insert(spaces.end(), 2, Space::Lds);
  TilingPlanner planner(dice, plan);
  for (int count = dice.pick({1, 1, 1, 2, 3}); count > 0; --count) {
    const Space space = dice.pick(spaces);
    planner.add(space);
    if (space != Space::Uav) std::erase(spaces, space);
  }
  planner.addPermutation();
  plan.racesAtEdges = dice.percent(12);
}

Displacement anyDisplacement(Writer& w, const Tiling& tiling) {
  Dice& dice = w.dice;
  Displacement displacement = {.row = dice.percent(15),
                               .cells = dice.percent(50) ? 0 : dice.below(tiling.cells),
                               .rowVaries = dice.percent(6)};
  if (displacement.rowVaries) displacement.row = 0;
  if (!mayLeavePosition(w.plan, tiling)) return displacement;
  if (dice.percent(30)) displacement.positions = dice.pick({1, 1, 1, 2, 3});
  if (dice.percent(10)) displacement.bytes = dice.below(tiling.cellBytes);
  displacement.positionsVary = dice.percent(8);
  return displacement;
}

uint32_t writePosition(Writer& w, const Tiling& tiling, Spread spread) {
  Dice& dice = w.dice;
  const Plan& plan = w.plan;
  const uint32_t r = w.scratch();
  const bool inLaunch = !tiling.padded && !tiling.isLocal() && dice.percent(60);
  const bool isRow = plan.threads() == plan.groupSize[0] * plan.size[0];
  if (inLaunch) {
    w.line("mov r{}.x, {}", r, isRow && dice.percent(40) ? "vAbsTid.x" : "vAbsTidFlat.x");
  } else {
    writeFlatId(w, r, "vTidInGrp", plan.groupSize);
  }

  const uint32_t block = blockOf(plan, tiling);
  const bool permutesInGroup = spread == Spread::Permuted && !inLaunch;
  if (permutesInGroup && dice.percent(block == 1 ? 60 : 20)) {
    w.line("ishl r{0}.x, r{0}.x, {1}", r, w.integer(2));
    w.line("srv_raw_load_id({0}) r{1}.x, r{1}.x", kPermutationSrv, r);
  } else if (permutesInGroup && plan.groupWavefronts() == 1 && dice.percent(40)) {
    permuteGroup(w, r);
  } else if (spread == Spread::Permuted) {
    permuteBlocks(w, r, block);
  } else if (spread != Spread::Own) {
    gatherBlocks(w, r, block, spread);
  }

  if (tiling.padded && plan.groupWavefronts() > 1) {
    w.line("ushr r{}.y, r20.y, {}", r, w.integer(6));
    w.line("imad r{0}.x, r{0}.y, {1}, r{0}.x", r, w.integer(kSparePositions));
  }
  if (!inLaunch && !tiling.isLocal() && (plan.groups() > 1 || dice.percent(30))) {
    const uint32_t group = w.scratch();
    writeFlatId(w, group, "vThreadGrpId", plan.size);
    w.line("imad r{0}.x, r{1}.x, {2}, r{0}.x", r, group, amount(w, groupPositions(plan, tiling)));
  }
  return r;
}

uint32_t writeTileAddress(Writer& w, const Tiling& tiling, const Buffer& view, uint32_t position,
                          const Displacement& displacement) {
  const BufferKind kind = view.declaration.kind;
  const bool inBytes = kind == BufferKind::Raw || kind == BufferKind::Arena;
  const uint32_t perCell = inBytes ? tiling.cellBytes : kind == BufferKind::Typed ? 1 : 0;
  const uint32_t perPosition = kind == BufferKind::Structured ? 1 : tiling.cells * perCell;
  const uint32_t perRow = rowPositions(w.plan, tiling) * perPosition;

  const uint32_t r = w.scratch();
  w.line("imad r{}.x, r{}.x, {}, {}", r, position,
         w.dice.percent(8) ? w.parameter(perPosition) : w.integer(perPosition),
         tiling.base ? w.parameter(*tiling.base * perPosition) : w.integer(0));
  const uint32_t offset = displacement.row * perRow + displacement.positions * perPosition +
                          displacement.cells * perCell + (inBytes ? displacement.bytes : 0);
  if (offset != 0 || w.dice.percent(10)) w.line("iadd r{0}.x, r{0}.x, {1}", r, amount(w, offset));
  const auto addOneOrNone = [&](uint32_t step) {
    w.line("iand r{}.y, {}, {}", r, changingNumber(w), w.integer(1));
    w.line("imad r{0}.x, r{0}.y, {1}, r{0}.x", r, w.integer(step));
  };
  if (displacement.rowVaries) addOneOrNone(perRow);
  if (displacement.positionsVary) addOneOrNone(perPosition);

  if (kind == BufferKind::Structured) {
    w.line("mov r{}.y, {}", r, amount(w, displacement.cells * tiling.cellBytes));
  } else if (view.declaration.dimensions == il::Dimensions::TwoD) {
    w.line("ushr r{0}.y, r{0}.x, {1}", r, w.integer(std::countr_zero(view.units)));
    w.line("iand r{0}.x, r{0}.x, {1}", r, w.integer(view.units - 1));
  } else {
    w.line("mov r{}.y, r0.0", r);
  }
  return r;
}

}  // namespace ilium::random
