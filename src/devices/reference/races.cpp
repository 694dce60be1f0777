#include "devices/reference/races.h"

namespace ilium::devices::reference {
namespace {

enum class Order {
  Fixed,
  InStep,  ///< Fixed on AMD's chips, by lock step, but not on every device.
  Open,
};

Order orderOf(const Access& earlier, const Viewpoint& now) {
  if (earlier.time == 0 || earlier.thread == now.access.thread) return Order::Fixed;
  if (earlier.time < now.groupStart) return now.local ? Order::Fixed : Order::Open;
  if (earlier.time < now.lastBarrier) return Order::Fixed;
  if (earlier.thread - now.wavefrontBegin >= now.wavefrontSize) return Order::Open;
  return earlier.time < now.lastMeeting ? Order::Fixed : Order::InStep;
}

/// Whether updates of this kind leave the same value in any order, whatever their operands.
bool commutes(il::AtomicOp op) {
  using enum il::AtomicOp;
  return op == Add || op == Min || op == Max || op == UnsignedMin || op == UnsignedMax ||
         op == And || op == Or || op == Xor;
}

}  // namespace

void RaceDetector::record(History& history, const Viewpoint& now) {
  if (history.last.thread != now.access.thread && orderOf(history.other, now) != Order::Open) {
    history.other = history.last;
  }
  history.last = now.access;
}

bool RaceDetector::competes(const History& history, const Viewpoint& now,
                            std::optional<Access>& race) {
  bool found = false;
  for (const Access& earlier : {history.last, history.other}) {
    const Order order = orderOf(earlier, now);
    found |= order != Order::Fixed;
    if (order == Order::Open && !race) race = earlier;
  }
  return found;
}

bool RaceDetector::overtakes(uintptr_t place, const History& history, const Viewpoint& now,
                             std::optional<Access>& race) {
  if (!competes(history, now, race)) return false;
  if (hindsight_ == nullptr) return true;
  for (const Access& earlier : {history.last, history.other}) {
    if (orderOf(earlier, now) == Order::Fixed) continue;
    hindsight_->emplace(place, earlier.time < now.groupStart ? 0 : now.lastBarrier);
  }
  return true;
}

void RaceDetector::overtakeReads(uintptr_t place, const Viewpoint& now, Conflict& conflict) {
  std::optional<Access> reader;
  overtakes(place, reads_.get(place), now, reader);
  if (reader && !conflict.race) {
    conflict.race = reader;
    conflict.raceIsWrite = false;
  }
}

void RaceDetector::read(uintptr_t place, const Viewpoint& now, Conflict& conflict) {
  conflict.changesValue |= competes(writes_.get(place), now, conflict.race);
  conflict.changesValue |= competes(updates_.get(place).history, now, conflict.race);
  conflict.changesValue |= isContested(place, now);
  record(reads_[place], now);
}

void RaceDetector::write(uintptr_t place, const Viewpoint& now, bool sameValue,
                         Conflict& conflict) {
  History& writes = writes_[place];
  // Threads often set one flag to one value, which does no harm.
  if (!sameValue) conflict.changesValue |= competes(writes, now, conflict.race);
  conflict.changesValue |= overtakes(place, updates_.get(place).history, now, conflict.race);
  overtakeReads(place, now, conflict);
  record(writes, now);
}

void RaceDetector::update(uintptr_t place, const Viewpoint& now, il::AtomicOp op,
                          Conflict& conflict) {
  if (op == il::AtomicOp::Sub) op = il::AtomicOp::Add;
  Updates& updates = updates_[place];
  if (now.local && updates.history.last.time < now.groupStart) updates = {};
  updates.mixed |= updates.op != il::AtomicOp::None && updates.op != op;
  updates.op = op;

  std::optional<Access> allowedRace;
  if (overtakes(place, updates.history, now, allowedRace)) {
    conflict.changesValue |= updates.mixed || !commutes(op);
  }
  conflict.changesValue |= overtakes(place, writes_.get(place), now, conflict.race);
  overtakeReads(place, now, conflict);
  record(updates.history, now);
}

bool RaceDetector::hasCompetingWrite(uintptr_t place, const Viewpoint& now) const {
  std::optional<Access> race;
  return competes(writes_.get(place), now, race);
}

bool RaceDetector::isContested(uintptr_t place, const Viewpoint& now) const {
  return hindsight_ != nullptr &&
         (hindsight_->contains({place, 0}) || hindsight_->contains({place, now.lastBarrier}));
}

}  // namespace ilium::devices::reference
