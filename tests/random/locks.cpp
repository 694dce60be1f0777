#include "random/locks.h"

#include <algorithm>
#include <functional>

#include "random/scalar_writer.h"

namespace ilium::random {
namespace {

/// A statement's words for synchronising, for each group: one for each wavefront, and two more.
uint32_t syncWordsOf(const Plan& plan) { return plan.groupWavefronts() + 2; }

/// A statement's words of data, for each group: those that it guards, and as many for results.
uint32_t dataWordsOf(const Plan& plan) { return 2 * plan.groupThreads(); }

class LockWriter : ScalarWriter {
 public:
  LockWriter(Writer& writer, uint32_t number)
      : ScalarWriter(writer),
        dice_(writer.dice),
        plan_(writer.plan),
        number_(number),
        acrossGroups_(dice_.percent(plan_.groups() == 1            ? 15
                                    : plan_.groupWavefronts() == 1 ? 90
                                                                   : 50)),
        zero_(w_.integer(0)),
        one_(w_.integer(1)) {
    using enum il::Space;
    syncSpace_ = dice_.pick({Uav, Uav, Gds, acrossGroups_ || !hasLds() ? Uav : Lds});
    if (!acrossGroups_ && hasLds() && dice_.percent(30)) syncSpace_ = Lds;
  }

  void write() {
    const uint32_t kind = plan_.waits == Waits::Never ? 0 : dice_.below(100);
    if (kind < 10) return repeat([&] { compareExchangeLoop(); });
    if (kind < 45) return repeat([&] { leadersLock(); });
    if (kind < 60) return threadsLock();
    if (kind < 82) return chainOfFlags();
    countingBarrier();
  }

 private:
  bool hasLds() const { return plan_.ldsWordsPerThread == 0; }

  void repeat(const Code& body) {
    if (dice_.percent(70)) return body();
    const std::string left = compute("mov", w_.parameter(dice_.between(2, 3)));
    w_.line("whileloop");
    w_.line("break_logicalz {}", left);
    body();
    w_.line("iadd {0}, {0}, {1}", left, w_.integer(-1));
    w_.line("endloop");
  }

  // Memory

  /// Word `word` of those that this statement has for `group`, where each group has `words`.
  Variable variable(il::Space space, uint32_t id, uint32_t words, const std::string& group,
                    const std::string& word) {
    const bool local = space == il::Space::Lds;
    const uint32_t first = number_ * words * (local ? 1 : plan_.groups());
    const std::string index = local ? word : multiplyAdd(group, words, word);
    const uint32_t unit = space == il::Space::None ? 1 : 4;
    const uint32_t address = w_.scratch();
    w_.line("imad r{}.x, {}, {}, {}", address, index, w_.integer(unit), w_.integer(first * unit));
    return {space, id, address};
  }

  std::string sharingGroup() const { return acrossGroups_ ? zero_ : "vThreadGrpIdFlat.x"; }

  Variable syncWord(const std::string& group, const std::string& word) {
    const uint32_t id = syncSpace_ == il::Space::Uav ? kSyncUav : kSyncAllocation;
    return variable(syncSpace_, id, syncWordsOf(plan_), group, word);
  }
  Variable syncWord(uint32_t word) { return syncWord(sharingGroup(), w_.integer(word)); }

  Variable dataWord(const std::string& group, const std::string& word) {
    const il::Space space = plan_.guardsGlobalBuffer ? il::Space::None : il::Space::Uav;
    return variable(space, kGuardedUav, dataWordsOf(plan_), group, word);
  }

  void storeResult(const std::string& value) {
    store(
        dataWord("vThreadGrpIdFlat.x", compute("iadd", "r20.y", w_.integer(plan_.groupThreads()))),
        value);
  }

  void publish(const Variable& at, const std::string& value) {
    dice_.percent(50) ? store(at, value) : void(atomic("xchg", at, value));
  }

  std::string poll(const Variable& at) {
    if (dice_.percent(20)) fence();
    return dice_.percent(50) ? load(at) : atomic(dice_.pick({"add", "or"}), at, zero_);
  }

  void fence(std::string_view threads = "") {
    w_.line("fence{}_memory{}", threads,
            syncSpace_ == il::Space::Lds   ? "_lds"
            : syncSpace_ == il::Space::Gds ? "_gds"
                                           : "");
  }
  void barrier() { fence("_threads"); }

  // Threads

  std::string lane() { return compute("iand", "r20.y", w_.integer(il::kWavefrontSize - 1)); }
  std::string wavefront() { return compute("ushr", "r20.y", w_.integer(6)); }

  std::string leadsWavefront() {
    const uint32_t fewest = (plan_.groupThreads() - 1) % il::kWavefrontSize + 1;
    return compute("ieq", lane(), w_.integer(dice_.pick({0U, dice_.below(fewest)})));
  }
  std::string leadsGroup() {
    return compute("ieq", "r20.y", w_.integer(dice_.pick({0U, plan_.groupThreads() - 1})));
  }

  /// Holds for a few threads of each wavefront, so that their turns do not take long.
  std::string takesPart() {
    const uint32_t spacing = plan_.threads() <= 128 ? dice_.pick({1, 2, 8}) : dice_.pick({8, 32});
    return compute("ieq", compute("iand", "r20.x", w_.integer(spacing - 1)), zero_);
  }

  std::string contribution() {
    return multiplyAdd("r20.x", dice_.bits() | 1, w_.parameter(dice_.between(1, 9)));
  }

  void addTo(const Variable& sum) { store(sum, compute("iadd", load(sum), contribution())); }

  // Waiting

  /// `succeeds` writes one attempt, and gives the component that says how it went.
  void spin(const std::function<std::string()>& succeeds) {
    if (dice_.percent(70)) {
      w_.line("whileloop");
      w_.line("break_logicalnz {}", succeeds());
      return w_.line("endloop");
    }
    const std::string done = compute("mov", zero_);
    w_.line("whileloop");
    w_.line("break_logicalnz {}", done);
    when(succeeds(), [&] { w_.line("mov {}, {}", done, one_); });
    w_.line("endloop");
  }

  struct Lock {
    Variable word;
    std::optional<Variable> tickets;  ///< With these, `word` is the one being served.
    std::string ticket;
  };

  Lock anyLock() {
    Lock lock = {syncWord(0)};
    if (dice_.percent(35)) lock.tickets = syncWord(1);
    return lock;
  }

  void queue(Lock& lock) {
    if (lock.tickets) lock.ticket = atomic("add", *lock.tickets, one_);
  }

  std::string attempt(const Lock& lock) {
    if (lock.tickets) return compute("ieq", poll(lock.word), lock.ticket);
    const std::string old = compute("mov", one_);
    const auto take = [&] {
      w_.line("mov {}, {}", old,
              dice_.percent(50) ? compareExchange(lock.word, zero_, one_)
                                : atomic(dice_.pick({"xchg", "or"}), lock.word, one_));
    };
    dice_.percent(25) ? when(compute("ieq", poll(lock.word), zero_), take) : take();
    return compute("ieq", old, zero_);
  }

  void unlock(const Lock& lock) {
    if (!lock.tickets) return publish(lock.word, zero_);
    if (dice_.percent(50)) return void(atomic("add", lock.word, one_));
    publish(lock.word, compute("iadd", lock.ticket, one_));
  }

  // Statements

  void compareExchangeLoop() {
    syncSpace_ = il::Space::Uav;  // The others are not compared.
    const Variable sum = syncWord(0);
    when(takesPart(), [&] {
      const std::string amount = contribution(), guess = load(sum);
      w_.line("whileloop");
      const std::string found = compareExchange(sum, guess, compute("iadd", guess, amount));
      w_.line("break_logicalnz {}", compute("ieq", found, guess));
      w_.line("mov {}, {}", guess, dice_.percent(70) ? found : load(sum));
      w_.line("endloop");
    });
  }

  /// One thread takes the lock for itself, for its wavefront or for its group.
  void leadersLock() {
    Lock lock = anyLock();
    const bool forGroup = acrossGroups_ && dice_.percent(35);
    const bool forItself = !forGroup && dice_.percent(50);
    const std::string leads = forGroup ? leadsGroup() : leadsWavefront();
    const Variable sum = dataWord(sharingGroup(), forGroup ? "r20.y" : forItself ? zero_ : lane());
    const auto meet = [&] { forGroup ? barrier() : fence(); };
    w_.line("if_logicalnz {}", leads);
    queue(lock);
    spin([&] { return attempt(lock); });
    if (!forItself) w_.line("endif");
    meet();
    addTo(sum);
    meet();
    if (!forItself) w_.line("if_logicalnz {}", leads);
    unlock(lock);
    w_.line("endif");
  }

  /// Threads of one wavefront compete too. The winner cannot leave the loop before the others, so
  /// it does its work and unlocks inside.
  void threadsLock() {
    Lock lock = anyLock();
    const Variable sum = dataWord(sharingGroup(), zero_);
    when(takesPart(), [&] {
      queue(lock);
      const bool breaks = dice_.percent(40);
      const std::string done = compute("mov", zero_);
      w_.line("whileloop");
      if (!breaks) w_.line("break_logicalnz {}", done);
      when(attempt(lock), [&] {
        fence();
        addTo(sum);
        fence();
        unlock(lock);
        breaks ? w_.line("break") : w_.line("mov {}, {}", done, one_);
      });
      w_.line("endloop");
    });
  }

  /// Each wavefront waits for a number from its neighbour, and passes on one of its own.
  void chainOfFlags() {
    const uint32_t perGroup = plan_.groupWavefronts();
    const uint32_t members = perGroup * (acrossGroups_ ? plan_.groups() : 1);
    const bool backward = dice_.percent(75);
    // Without data, the flag is the number, and needs no fence.
    const bool hasData = dice_.percent(60);
    const auto wordsOf = [&](const std::string& member) {
      const std::string word = compute("umod", member, w_.integer(perGroup));
      const std::string group =
          acrossGroups_ ? compute("udiv", member, w_.integer(perGroup)) : "vThreadGrpIdFlat.x";
      return std::pair(syncWord(group, word), dataWord(group, word));
    };
    const std::string self =
        acrossGroups_ ? multiplyAdd("vThreadGrpIdFlat.x", perGroup, wavefront()) : wavefront();
    const std::string neighbor = compute("iadd", self, w_.integer(backward ? 1 : -1));
    std::string number = compute("mov", zero_);
    when(compute("ult", neighbor, w_.integer(members)), [&] {
      const std::pair words = wordsOf(neighbor);
      spin([&] {
        w_.line("mov {}, {}", number, poll(words.first));
        return number;
      });
      if (!hasData) return;
      fence();
      w_.line("mov {}, {}", number, load(words.second));
    });
    storeResult(number);
    when(leadsWavefront(), [&] {
      const auto [flag, data] = wordsOf(self);
      const std::string passed = compute("ior", multiplyAdd(number, 5, contribution()), one_);
      if (hasData) {
        store(data, passed);
        fence();
      }
      publish(flag, hasData ? one_ : passed);
    });
  }

  /// All store a number, count themselves, wait for the full count, and read another's number.
  void countingBarrier() {
    const uint32_t groups = acrossGroups_ ? plan_.groups() : 1;
    const bool byGroups = acrossGroups_ && dice_.percent(70);
    const uint32_t members = groups * (byGroups ? 1 : plan_.groupWavefronts());
    const Variable count = syncWord(0);
    const auto isFull = [&] { return compute("uge", poll(count), w_.parameter(members)); };
    const std::string leads = byGroups ? leadsGroup() : leadsWavefront();
    const auto meet = [&] { byGroups ? barrier() : fence(); };

    store(dataWord("vThreadGrpIdFlat.x", "r20.y"), contribution());
    meet();
    when(leads, [&] { atomic("add", count, one_); });
    if (byGroups && hasLds() && dice_.percent(50)) {
      // The leader tells its group, which goes round the loop with it.
      const Variable news =
          variable(il::Space::Lds, kSyncAllocation, syncWordsOf(plan_), zero_, zero_);
      spin([&] {
        when(leads, [&] { store(news, isFull()); });
        w_.line("fence_threads_lds");
        std::string full = load(news);
        w_.line("fence_threads_lds");
        return full;
      });
    } else {
      dice_.percent(70) ? when(leads, [&] { spin(isFull); }) : spin(isFull);
    }
    meet();
    const std::string next = compute("iadd", "vThreadGrpIdFlat.x", one_);
    const std::string group =
        acrossGroups_ ? compute("umod", next, w_.integer(groups)) : "vThreadGrpIdFlat.x";
    storeResult(
        load(dataWord(group, multiplyAdd("r20.y", -1, w_.integer(plan_.groupThreads() - 1)))));
  }

  Dice& dice_;
  const Plan& plan_;
  uint32_t number_;
  bool acrossGroups_;  ///< Or else among the wavefronts of each group.
  std::string zero_, one_;
  il::Space syncSpace_ = il::Space::Uav;
};

}  // namespace

void planLocks(Dice& dice, Plan& plan) {
  const uint32_t syncWords = plan.lockStatements * syncWordsOf(plan);
  const auto addWords = [&](il::Slot slot, uint32_t words) {
    plan.data.push_back(Data::ofWords(slot, std::vector<uint32_t>(words * plan.groups())));
    plan.data.back().determined = true;
  };
  const auto declare = [&](il::Space space, uint32_t id, uint32_t bytes = 0) {
    plan.lockBuffers.push_back({space, id, {.bytes = bytes}});
  };
  declare(il::Space::Uav, kSyncUav);
  addWords({il::SlotKind::Uav, kSyncUav}, syncWords);
  declare(il::Space::Gds, kSyncAllocation, 4 * syncWords * plan.groups());
  if (plan.ldsWordsPerThread == 0) declare(il::Space::Lds, kSyncAllocation, 4 * syncWords);

  const uint32_t dataWords = plan.lockStatements * dataWordsOf(plan);
  plan.guardsGlobalBuffer = !plan.binds(il::SlotKind::Global) && dice.percent(60);
  if (plan.guardsGlobalBuffer) return addWords({il::SlotKind::Global}, 4 * dataWords);
  declare(il::Space::Uav, kGuardedUav);
  addWords({il::SlotKind::Uav, kGuardedUav}, dataWords);
}

void writeLockStatement(Writer& w, uint32_t number) { LockWriter(w, number).write(); }

}  // namespace ilium::random
