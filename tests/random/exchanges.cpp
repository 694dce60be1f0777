#include "random/exchanges.h"

#include <algorithm>
#include <array>
#include <functional>

#include "il/instruction_parser.h"
#include "il/validator.h"
#include "random/tiles.h"

namespace ilium::random {
namespace {

/// Append counters 0 to 2 are those of single accesses.
constexpr uint32_t kChainedCounter = 3;

void addToChecksum(Writer& w, uint32_t value) {
  w.line("imad r{0}, r{0}, {1}, r{2}", kChecksum, w.integer(33), value);
}

/// Opens an `if` that one thread of each wavefront takes, or of those that are large enough.
void openForOneThread(Writer& w) {
  const uint32_t test = w.scratch();
  const uint32_t lanes = std::min(w.plan.groupThreads(), il::kWavefrontSize);
  w.line("iand r{}.x, r20.y, {}", test, w.integer(il::kWavefrontSize - 1));
  w.line("ieq r{0}.x, r{0}.x, {1}", test,
         w.integer(w.dice.pick({0U, lanes - 1, w.dice.below(lanes)})));
  w.line("if_logicalnz r{}.x", test);
}

class Exchanger {
 public:
  Exchanger(Writer& writer, const Tiling& tiling)
      : w_(writer), dice_(writer.dice), tiling_(tiling) {}

  void statement(unsigned depth = 0) {
    const uint32_t kind = dice_.below(depth < 2 ? 100 : 72);
    if (kind < 30) return moveInPlace();
    if (kind < 52) return singleAccess();
    if (kind < 60) {
      store(anyPlace(), kChecksum);
      maybeFence();
      return addToChecksum(w_, load(anyPlaceToRead()));
    }
    if (kind < 72) return hasAtomics() ? chainOfAtomics() : singleAccess();
    const auto body = [&] {
      for (int count = dice_.pick({1, 1, 2}); count > 0; --count) {
        const size_t start = w_.position();
        dice_.percent(50) ? singleAccess() : statement(depth + 1);
        w_.markRemovable(start);
      }
    };
    kind < 85 ? branch(body) : kind < 90 ? switchBlock(body) : loop(body);
  }

  void readBack() {
    const uint32_t position = writePosition(w_, tiling_, Spread::Own);
    for (uint32_t cell = 0; cell < tiling_.cells; ++cell) {
      addToChecksum(w_, load({position, {.cells = cell}}));
    }
  }

 private:
  struct Place {
    uint32_t position = 0;
    Displacement displacement;
  };

  Place placeAt(Spread spread) {
    return {writePosition(w_, tiling_, spread), anyDisplacement(w_, tiling_)};
  }

  /// One that no other thread of the instruction has.
  Place anyPlace() {
    return placeAt(dice_.percent(tiling_.ownChance) ? Spread::Own : Spread::Permuted);
  }

  Place anyPlaceToRead() {
    if (dice_.percent(tiling_.ownChance)) return placeAt(Spread::Own);
    return placeAt(dice_.pick({Spread::Permuted, Spread::Gathered, Spread::Chased}));
  }

  static bool isWordWide(const Tiling& tiling, const Buffer& view) {
    return view.declaration.kind == il::BufferKind::Typed ? tiling.cellBytes == 4
                                                          : tiling.cellBytes >= 4;
  }

  bool hasAtomics() const {
    return std::ranges::any_of(tiling_.views,
                               [&](const Buffer& view) { return isWordWide(tiling_, view); });
  }

  /// An instruction for this view that stays within a cell. Its sources are still to be added.
  il::Instruction choose(const Buffer& view, il::Access access) {
    const il::Declarations declared = w_.plan.declarations();
    std::vector<il::Instruction> fitting;
    for (const il::OpcodeInfo& info : il::allOpcodes()) {
      if (info.space != view.space || info.access != access) continue;
      il::Instruction instruction{info.opcode, il::defaultSuffixes(info.opcode)};
      il::Suffixes& suffixes = instruction.suffixes;
      suffixes.id = view.id;
      suffixes.arena = info.allows(il::kArena) && view.declaration.kind == il::BufferKind::Arena;
      if (info.allows(il::kAccessSize)) suffixes.accessBytes = std::min(tiling_.cellBytes, 4U);
      if (suffixes.accessBytes > tiling_.cellBytes) continue;
      if (!il::hasFittingDeclaration(instruction, declared)) continue;
      const bool fillsCell = suffixes.accessBytes == std::min(tiling_.cellBytes, 4U);
      fitting.insert(fitting.end(), fillsCell ? 6 : 1, instruction);
    }
    return dice_.pick(fitting);
  }

  std::array<il::ComponentWrite, 4> anyMask() {
    std::array<il::ComponentWrite, 4> mask = {};
    const uint32_t words = std::max(tiling_.cellBytes / 4, 1U);
    std::fill_n(mask.begin(), dice_.percent(80) ? words : 0, il::ComponentWrite::Result);
    mask[dice_.below(words)] = il::ComponentWrite::Result;
    return mask;
  }

  uint32_t addressOf(const Buffer& view, const Place& place) {
    return writeTileAddress(w_, tiling_, view, place.position, place.displacement);
  }

  static il::Source temp(uint32_t number) { return {{.number = number}}; }

  void addAddress(il::Instruction& instruction, const Buffer& view, const Place& place) {
    const uint32_t address = addressOf(view, place);
    instruction.sources.push_back(temp(address));
    if (instruction.opcode == il::Opcode::LdsLoadVec ||
        instruction.opcode == il::Opcode::LdsStoreVec) {
      instruction.sources.push_back(temp(address));
      instruction.sources.back().swizzle.fill(il::Selector::Y);
    }
  }

  il::Register globalElement(const Place& place) {
    return {il::RegisterFile::Global,
            0,
            {{il::RegisterFile::Temp, addressOf(tiling_.views[0], place), 0}}};
  }

  /// Returns the temporary that it loads.
  uint32_t load(const Place& place) {
    const Buffer& view = dice_.pick(tiling_.views);
    il::Instruction instruction{il::Opcode::Mov};
    if (view.space == il::Space::None) {
      instruction.sources = {{globalElement(place)}};
    } else {
      instruction = choose(view, il::Access::Load);
      addAddress(instruction, view, place);
    }
    const uint32_t value = w_.scratch();
    instruction.destination = {{.number = value}, anyMask()};
    w_.line(instruction);
    return value;
  }

  void store(const Place& place, uint32_t value) {
    const Buffer& view = dice_.pick(tiling_.views);
    il::Instruction instruction{il::Opcode::Mov};
    if (view.space == il::Space::None) {
      instruction.destination = {globalElement(place), anyMask()};
    } else {
      instruction = choose(view, il::Access::Store);
      addAddress(instruction, view, place);
      if (il::infoOf(instruction.opcode).hasDestination()) {
        instruction.destination = {{il::RegisterFile::Memory}, anyMask()};
      }
    }
    instruction.sources.push_back(temp(value));
    w_.line(instruction);
  }

  uint32_t uniformValue() {
    const uint32_t value = w_.scratch();
    w_.line("mov r{}, {}", value, w_.integer(dice_.percent(50) ? dice_.below(70) : dice_.bits()));
    return value;
  }

  /// Where threads meet, it keeps to what leaves the same value in any order.
  void atomic(const Place& place, bool threadsMeet) {
    using enum il::AtomicOp;
    const Buffer* view = &dice_.pick(tiling_.views);
    while (!isWordWide(tiling_, *view)) view = &dice_.pick(tiling_.views);
    il::Instruction instruction = choose(*view, il::Access::Update);
    const il::OpcodeInfo& info = il::infoOf(instruction.opcode);
    const bool commutes = std::ranges::count(
        std::array{Add, Sub, Min, Max, UnsignedMin, UnsignedMax, And, Or, Xor}, info.atomic);
    addAddress(instruction, *view, place);
    while (instruction.sources.size() < info.sourceCount()) {
      const bool uniform = (threadsMeet && !commutes) || dice_.percent(25);
      instruction.sources.push_back(temp(uniform ? uniformValue() : kChecksum));
    }
    if (info.atomic == CompareExchange && !threadsMeet && dice_.percent(70)) {
      instruction.sources[info.comparandSource] = temp(load(place));
    }
    const bool used = dice_.percent(70);
    const uint32_t old = used && threadsMeet ? kSink : w_.scratch();
    if (info.hasDestination()) instruction.destination = {{.number = old}};
    w_.line(instruction);
    if (info.hasDestination() && used && !threadsMeet) addToChecksum(w_, old);
  }

  void maybeFence() {
    if (dice_.percent(8)) w_.line("fence{}", dice_.pick({"_memory", "_lds", "_gds"}));
  }

  void singleAccess() {
    const uint32_t kind = dice_.below(100);
    if (kind < 40) return addToChecksum(w_, load(anyPlaceToRead()));
    if (kind < 55 && hasAtomics()) return atomic(anyPlace(), false);
    if (kind < 88) return store(anyPlace(), kChecksum);
    const Place shared = placeAt(Spread::Gathered);
    if (kind < 92) return store(shared, uniformValue());
    openForOneThread(w_);
    store(shared, kChecksum);
    w_.line("endif");
  }

  /// As in a transpose, a butterfly or a step of a scan.
  void moveInPlace() {
    const Place from = anyPlaceToRead(), to = anyPlace();
    if (tiling_.views[0].space == il::Space::None && dice_.percent(30)) {
      const il::Register source = globalElement(from), target = globalElement(to);
      return w_.line({il::Opcode::IAdd, {}, {{target, anyMask()}}, {{source}, temp(kChecksum)}});
    }
    const uint32_t value = load(from);
    if (dice_.percent(40)) w_.line("iadd r{0}, r{0}, r{1}", value, load(to));
    // LDS and GDS start as zeros, which look the same wherever they are moved.
    if (!tiling_.isBound() || dice_.percent(30)) w_.line("iadd r{0}, r{0}, r{1}", value, kChecksum);
    maybeFence();
    store(to, value);
  }

  /// Atomics of mixed kinds on a few words, such as a count that one thread takes and resets.
  void chainOfAtomics() {
    const Place shared = placeAt(Spread::Gathered);
    for (int count = dice_.between(2, 5); count > 0; --count) {
      const size_t start = w_.position();
      const uint32_t kind = dice_.below(100);
      if (kind < 55) {
        atomic(shared, true);
      } else if (kind < 75) {
        openForOneThread(w_);
        atomic(shared, false);
        w_.line("endif");
      } else if (kind < 90) {
        const Spread spread = dice_.pick({Spread::Own, Spread::Permuted});
        atomic({writePosition(w_, tiling_, spread), shared.displacement}, false);
      } else {
        addToChecksum(w_, load(shared));
      }
      w_.markRemovable(start);
    }
  }

  /// A temporary whose x is from 0 to `mask`, and differs within a wavefront.
  uint32_t threadBits(uint32_t mask) {
    const uint32_t r = w_.scratch();
    w_.line("ushr r{}.x, r20.y, {}", r, w_.integer(dice_.below(6)));
    if (dice_.percent(40)) w_.line("inot r{0}.x, r{0}.x", r);
    w_.line("iand r{0}.x, r{0}.x, {1}", r, w_.integer(mask));
    return r;
  }

  void branch(const std::function<void()>& body) {
    const uint32_t test = threadBits(1);
    if (dice_.percent(30)) w_.line("ult r{}.x, r20.y, {}", test, w_.integer(dice_.between(1, 70)));
    w_.line("if_logicalnz r{}.x", test);
    body();
    if (dice_.percent(75)) {
      w_.line("else");
      body();
    }
    w_.line("endif");
  }

  void switchBlock(const std::function<void()>& body) {
    w_.line("switch r{}.x", threadBits(3));
    const uint32_t first = dice_.below(4), defaultArm = dice_.below(4);
    for (uint32_t arm = 0; arm < 3; ++arm) {
      arm == defaultArm ? w_.line("default") : w_.line("case {}", (first + 3 * arm) % 4);
      body();
      if (dice_.percent(70)) w_.line("break");
    }
    w_.line("endswitch");
  }

  void loop(const std::function<void()>& body) {
    const uint32_t counter = w_.scratch();
    const uint32_t last = dice_.between(1, 3);
    const std::string limit = dice_.percent(50)   ? fmt::format("r{}.x", threadBits(3))
                              : dice_.percent(50) ? w_.parameter(last)
                                                  : w_.integer(last);
    w_.line("mov r{}.x, {}", counter, w_.integer(-1));
    w_.line("whileloop");
    w_.line("iadd r{0}.x, r{0}.x, {1}", counter, w_.integer(1));
    w_.counters.push_back(counter);
    w_.line("ilt r{0}.y, {1}, r{0}.x", counter, limit);
    w_.line("if_logicalnz r{}.y", counter);
    if (dice_.percent(25)) singleAccess();
    w_.line("break");
    w_.line("endif");
    body();
    if (dice_.percent(20)) {
      w_.line("continue_logicalz r{}.x", threadBits(1));
      body();
    }
    w_.counters.pop_back();
    w_.line("endloop");
  }

  Writer& w_;
  Dice& dice_;
  const Tiling& tiling_;
};

/// The launch's first wavefront counts, and one of its threads looks at the count.
void writeCounterChain(Writer& w) {
  const auto change = [&](uint32_t old) {
    w.line("append_buf_{}_id({}) r{}.x", w.dice.pick({"alloc", "alloc", "consume"}),
           kChainedCounter, old);
  };
  const uint32_t test = w.scratch(), old = w.scratch();
  const uint32_t lanes = std::min(w.plan.groupThreads(), il::kWavefrontSize);
  w.line("ult r{}.x, r20.x, {}", test, w.integer(lanes));
  w.line("if_logicalnz r{}.x", test);
  for (int count = w.dice.between(1, 2); count > 0; --count) {
    change(w.dice.percent(50) ? kSink : w.scratch());
    openForOneThread(w);
    change(old);
    addToChecksum(w, old);
    w.line("endif");
  }
  w.line("endif");
}

}  // namespace

void writeLockStepStatement(Writer& w) {
  if (w.dice.percent(4)) return writeCounterChain(w);
  Exchanger(w, w.dice.pick(w.plan.tilings)).statement();
}

void writeReadBack(Writer& w) {
  for (const Tiling& tiling : w.plan.tilings) {
    if (!tiling.isBound()) Exchanger(w, tiling).readBack();
  }
}

}  // namespace ilium::random
