// A Radeon kept many wavefronts running at once, so kernels wait for each other in loops: for a
// lock, a ticket or a flag. This lets the others run now and then in such a loop, and keeps what
// the lock or the flag guards in order:
//
//   loop { if (load flag) exit }        loop { if (load flag) exit
//   a = load data                  =>          if (++count % 16 == 0) { fence; yield } }
//                                       fence
//                                       a = load data
//
// The fence in the loop also keeps compilers and caches from holding on to the flag's old value.
// Lowering leaves a Yield in every loop that reads shared memory, and most of those go.
#include <unordered_set>

#include "ir/analysis/waits.h"
#include "ir/legalize/passes.h"
#include "ir/rewriter.h"

namespace ilium::ir {
namespace {

/// Finds where an access must not pass an earlier acquire, or a release an earlier write.
class FencePlacer {
 public:
  FencePlacer(const Kernel& kernel, const Waits& waits) : kernel_(kernel), waits_(waits) {
    Unfenced unfenced;
    if (!waits.accesses.empty()) scan(*kernel.body, unfenced);
  }

  std::unordered_set<Value> places;

 private:
  struct Unfenced {
    bool acquire = false, write = false;
  };

  Access accessOf(const Node& node) const {
    const auto found = waits_.accesses.find(&node);
    return {.ordering = found != waits_.accesses.end() ? found->second : Ordering::None};
  }

  void addAllIn(const Node& node, Unfenced& unfenced) const {
    walk(node, [&](const Node& inner) {
      if (!kernel_.accessesSharedMemory(inner)) return;
      const bool acquires = accessOf(inner).acquires();
      unfenced.acquire |= acquires;
      unfenced.write |= !acquires && inner.op != Op::Load;
    });
  }

  void scan(const Node& node, Unfenced& unfenced) {
    if (node.op == Op::Fence) unfenced = {};
    const auto isOrdered = [&](const Node& inner) { return waits_.accesses.contains(&inner); };
    if (node.has(kConstruct) && !node.is(Role::OneInstruction) && contains(node, isOrdered)) {
      if (node.op == Op::Loop) addAllIn(node, unfenced);
      for (const Region& region : node.regions) {
        Unfenced inside = unfenced;
        for (Value child : region) scan(*child, inside);
      }
    } else if (contains(node, [&](const Node& inner) { return needsFence(inner, unfenced); })) {
      places.insert(&node);
      unfenced = {};
    }
    addAllIn(node, unfenced);
  }

  bool needsFence(const Node& node, const Unfenced& unfenced) const {
    if (!kernel_.accessesSharedMemory(node)) return false;
    const Access access = accessOf(node);
    return (unfenced.acquire && !access.acquires()) || (unfenced.write && access.releases());
  }

  const Kernel& kernel_;
  const Waits& waits_;
};

class WaitSupporter : public Rewriter {
 public:
  WaitSupporter(const Kernel& kernel, const Waits& waits)
      : Rewriter(kernel), waits_(waits), fences_(kernel, waits) {
    for (const auto& [access, ordering] : waits.accesses)
      isWithinGroup_ &= kernel.accessesLocalMemory(*access);
  }

 private:
  static constexpr uint32_t kPollsPerYield = 16;
  static constexpr uint32_t kStepsPerYield = 256;

  void rewrite(const Node& old) override {
    if (fences_.places.contains(&old)) fence(isWithinGroup_);
    if (old.op == Op::Yield) return;
    if (old.op == Op::Repeat && waits_.loops.contains(old.owner)) yieldNowAndThen(*old.owner);
    if (waits_.loops.contains(&old)) build.set(counterOf(old), build.u32(0));
    const auto ordered = waits_.accesses.find(&old);
    if (ordered == waits_.accesses.end()) return copy(old);
    Access access = old.access;
    access.ordering = ordered->second;
    copyAccess(old, access);
  }

  void fence(bool isWithinGroup) { build.fence(isWithinGroup ? Scope::Group : Scope::Device); }

  uint64_t counterOf(const Node& loop) {
    return counters_.try_emplace(&loop, counters_.size()).first->second;
  }

  void yieldNowAndThen(const Node& loop) {
    const bool polls = waits_.loops.at(&loop) == Wait::Polling;
    const bool readsGlobal = contains(loop, [&](const Node& node) {
      return node.op != Op::Store && source.accessesSharedMemory(node) &&
             !source.accessesLocalMemory(node);
    });
    Value count = build.with(Op::IAdd, build.get(counterOf(loop)), 1);
    build.set(counterOf(loop), count);
    Value phase = build.with(Op::URem, count, polls ? kPollsPerYield : kStepsPerYield);
    build.when(build.with(Op::IEq, phase, 0), [&] {
      fence(!readsGlobal);
      build.yield();
    });
  }

  const Waits& waits_;
  const FencePlacer fences_;
  bool isWithinGroup_ = true;
  std::unordered_map<Value, uint64_t> counters_;
};

}  // namespace

bool supportWaits(Kernel& kernel, const Target& target) {
  const bool yields = contains(*kernel.body, Op::Yield);
  if (kernel.isPixel || (!yields && !contains(*kernel.body, Op::Atomic))) return false;
  const Waits waits(kernel);
  if (waits.accesses.empty() && !yields) return false;
  kernel = WaitSupporter(kernel, waits).run();
  if (!waits.loops.empty()) buildSsa(kernel, target);
  return true;
}

}  // namespace ilium::ir
