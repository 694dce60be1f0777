// Some targets run a group's threads one after another between barriers, or have no barrier for
// less than a group. A wavefront that waits for another would then wait for ever. This turns each
// thread into a coroutine, which stops at every Yield, Barrier and Vote, and runs them all in
// rounds. That is one of the orders in which independent wavefronts could have run.
//
//   loop {                      loop {
//     if (load flag) exit         if (may go on) { run from where it stopped to the next stop }
//     yield                =>     tell the others where it is now; barrier
//   }                             if (all have ended) exit
//                               }
//
// A thread goes back to its stop through the constructs around it, skipping all else. What it needs
// afterwards is kept in variables. Barriers must already be reached by all the threads that they
// name.
#include <algorithm>
#include <unordered_map>

#include "ir/legalize/passes.h"
#include "ir/rewriter.h"
#include "support/numbers.h"

namespace ilium::ir {
namespace {

bool isStop(const Node& node) { return node.synchronizes() || node.op == Op::Yield; }

class Interleaver : public Rewriter {
 public:
  explicit Interleaver(const Kernel& kernel)
      : Rewriter(kernel),
        lastStop_(kernel),
        isKept_(kernel),
        wavefronts_(divideUp(kernel.groupThreads(), kWavefrontSize)) {
    numberStops(*kernel.body);
    std::vector<Buffer>& buffers = build.signature().buffers;
    tally_ = {
        .buffer = static_cast<uint16_t>(buffers.size()), .elementBytes = 4, .atomic = AtomicOp::Or};
    buffers.push_back({.name = "rounds", .space = Space::Local, .bytes = tallyWords() * 4});
  }

 private:
  // A thread's own variables. Those for the kernel's values follow.
  static constexpr uint64_t kStop = 0;  ///< The number of the stop to go back to, or 0 if running.
  static constexpr uint64_t kReport = 1;   ///< Why it stopped, as the bits below.
  static constexpr uint64_t kGoesOn = 2;   ///< Whether it runs in this round.
  static constexpr uint64_t kOutcome = 3;  ///< Of the vote that it stopped for.
  static constexpr uint64_t kFirstValue = 4;

  // A round's tally has a word for each wavefront and one for the group: the Or of their reports.
  static constexpr uint32_t kYielded = 1 << 0;
  static constexpr uint32_t kAtWavefrontBarrier = 1 << 1;
  static constexpr uint32_t kAtGroupBarrier = 1 << 2;
  static constexpr uint32_t kVotedYes = 1 << 3;
  /// One tally is being filled, one may still be being read, and one is being cleared.
  static constexpr uint32_t kTallies = 3;

  uint32_t tallyWords() const { return kTallies * (wavefronts_ + 1); }

  void numberStops(const Node& node) {
    if (isStop(node)) lastStop_[&node] = ++stops_;
    for (const Region& region : node.regions) {
      for (Value child : region) {
        numberStops(*child);
        lastStop_[&node] = std::max(lastStop_[&node], lastStop_[child]);
      }
    }
    for (Value result : node.results) isKept_[result] = lastStop_[&node] != 0;
  }

  Value isRunning() { return build.with(Op::IEq, build.get(kStop), 0); }
  Value hasAny(Value word, uint32_t bits) {
    return build.with(Op::INe, build.with(Op::And, word, bits), 0);
  }

  void keep(Value old, Value value) {
    if (build.isReachable()) build.set(kFirstValue + old->id, value);
    isKept_[old] = true;
  }
  void keepAll(const std::vector<Node*>& members, const Values& values) {
    for (Value member : members) keep(member, values[member->index()]);
  }
  void fetchOperandsOf(const Node& old) {
    for (Value operand : old.operands) {
      if (isKept_[operand]) define(operand, build.get(kFirstValue + operand->id, operand->type));
    }
  }

  void rewrite(const Node& old) override {
    if (&old == source.body) return runRounds();
    fetchOperandsOf(old);
    if (isStop(old)) return stopAt(old);
    if (old.op != Op::Exit || old.owner != source.body) return copy(old);
    build.set(kReport, build.u32(0));
    build.exit(round_);
  }

  Values supply(const Node& supplier) override {
    const Node& construct = supplier.op == Op::Loop ? supplier : *supplier.owner;
    Values values = Rewriter::supply(supplier);
    if (lastStop_[&construct] == 0) return values;
    if (supplier.op == Op::Loop) {
      build.when(isRunning(), [&] { keepAll(construct.parameters, values); });
    } else {
      keepAll(supplier.op == Op::Exit ? construct.results : construct.parameters, values);
    }
    return {};
  }

  void receive(const Node& construct, Op member, const Values& values) override {
    if (lastStop_[&construct] == 0) Rewriter::receive(construct, member, values);
  }

  // Past a region's last stop, a thread is certainly running.
  void rewriteRegion(const Region& region) override {
    const auto stops = [this](Value node) { return lastStop_[node] != 0; };
    auto start = region.begin();
    for (auto stop = std::ranges::find_if(region, stops); stop != region.end();
         stop = std::find_if(start, region.end(), stops)) {
      if (start != stop) build.when(isRunning(), [&] { runAndKeep(Region(start, stop)); });
      const bool isLast = stop + 1 == region.end();
      Value isAhead = isLast ? build.boolean(true)
                             : build.with(Op::ULt, build.get(kStop), lastStop_[*stop] + 1);
      build.when(isAhead, [&] { Rewriter::rewriteRegion({*stop}); });
      start = stop + 1;
    }
    Rewriter::rewriteRegion(Region(start, region.end()));
  }

  void runAndKeep(const Region& stretch) {
    Rewriter::rewriteRegion(stretch);
    for (Value node : stretch) {
      if (node->type != Type::None) keep(node, mapped(node));
      for (Value result : node->results) keep(result, mapped(result));
    }
  }

  void stopAt(const Node& old) {
    build.when(isRunning(), [&] {
      const uint32_t reason = old.op == Op::Yield               ? kYielded
                              : old.scope() == Scope::Wavefront ? kAtWavefrontBarrier
                                                                : kAtGroupBarrier;
      Value vote = old.op == Op::Vote ? mapped(old.operands[0]) : build.boolean(false);
      build.set(kReport, build.select(vote, build.u32(reason | kVotedYes), build.u32(reason)));
      build.set(kStop, build.u32(lastStop_[&old]));
      build.exit(round_);
    });
    build.set(kStop, build.u32(0));
    if (old.op == Op::Vote) keep(&old, build.get(kOutcome, Type::Bool));
  }

  Address word(Value index) { return build.linear(index, build.u32(tallyWords())); }

  void clear(Value first, uint32_t words) {
    Value thread = build.localIndex();
    build.when(build.with(Op::ULt, thread, words), [&] {
      build.store(tally_, word(build(Op::IAdd, first, thread)), Values{build.u32(0)});
    });
  }

  void runRounds() {
    clear(build.u32(0), tallyWords());
    build.barrier(Scope::Group);
    build.set(kGoesOn, build.boolean(true));
    Node* loop = build.beginLoop({build.u32(0)});
    round_ = build.beginIf(build.get(kGoesOn, Type::Bool));
    rewriteRegion(source.body->regions[0]);
    build.end();
    const auto tallyAfter = [&](uint32_t rounds) {
      return build.with(Op::URem,
                        build.with(Op::IAdd, loop->parameters[0], rounds * (wavefronts_ + 1)),
                        tallyWords());
    };
    Value anyIsLeft = compareReports(loop->parameters[0]);
    clear(tallyAfter(2), wavefronts_ + 1);
    build.when(build.invert(anyIsLeft), [&] { build.exit(loop); });
    build.repeat({tallyAfter(1)});
    build.end();
  }

  /// Decides whether this thread goes on, and gives whether any of the group has yet to end.
  Value compareReports(Value tally) {
    Value report = build.get(kReport);
    const Address ofGroup = word(build.with(Op::IAdd, tally, wavefronts_));
    const Address ofWavefront =
        word(build(Op::IAdd, tally, build.with(Op::UDiv, build.localIndex(), kWavefrontSize)));
    for (const Address& address : {ofGroup, ofWavefront})
      build.atomic(tally_, address, Values{report});
    build.barrier(Scope::Group);
    Value group = build.load(tally_, ofGroup)[0];
    Value isGroups = hasAny(report, kAtGroupBarrier);
    Value peers = build.select(isGroups, group, build.load(tally_, ofWavefront)[0]);
    // A barrier opens once all its threads have stopped for the same reason.
    Value isLate = hasAny(build(Op::Xor, peers, report), kYielded | kAtWavefrontBarrier);
    Value opens = build(Op::And, build.with(Op::INe, report, 0), build.invert(isLate));
    build.set(kGoesOn, build(Op::Or, hasAny(report, kYielded), opens));
    build.set(kOutcome, hasAny(peers, kVotedYes));
    return build.with(Op::INe, group, 0);
  }

  NodeMap<uint32_t> lastStop_;  ///< The highest number of a stop in a node, or 0.
  NodeMap<bool> isKept_;
  const uint32_t wavefronts_;
  uint32_t stops_ = 0;
  Access tally_;
  Node* round_ = nullptr;  ///< What a thread leaves when it stops.
};

}  // namespace

bool interleaveWavefronts(Kernel& kernel, const Target& target) {
  if (target.hasIndependentWavefronts || kernel.groupThreads() <= kWavefrontSize ||
      !contains(*kernel.body, Op::Yield))
    return false;
  kernel = Interleaver(kernel).run();
  return buildSsa(kernel, target);
}

}  // namespace ilium::ir
