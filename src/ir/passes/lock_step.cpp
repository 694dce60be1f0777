// The 64 threads of a wavefront ran each instruction together, and kernels rely on that where they
// share LDS without a barrier. Our threads drift apart, so this puts a wavefront barrier between
// any two accesses whose order another thread of the wavefront could observe.
#include <algorithm>
#include <set>
#include <unordered_map>

#include "ir/analysis/footprints.h"
#include "ir/passes/passes.h"
#include "ir/rewriter.h"

namespace ilium::ir {
namespace {

bool overlapWithinWavefront(const Footprint& a, const Footprint& b) {
  // Elements are aligned, so each lies within one 16-byte line.
  struct Touch {
    int32_t line;
    unsigned bytes;
    size_t thread;
  };
  const auto touchOf = [](const Footprint& footprint, size_t thread) {
    const int32_t offset = footprint.offsets[thread];
    return Touch{offset >> 4, offset < 0 ? 0U : unsigned{footprint.byteMask} << (offset & 15),
                 thread};
  };
  std::vector<Touch> touches;
  for (size_t first = 0; first < a.offsets.size(); first += kWavefrontSize) {
    const size_t end = std::min(first + kWavefrontSize, a.offsets.size());
    touches.clear();
    for (size_t thread = first; thread < end; ++thread) touches.push_back(touchOf(a, thread));
    std::ranges::sort(touches, {}, &Touch::line);
    for (size_t thread = first; thread < end; ++thread) {
      const Touch touch = touchOf(b, thread);
      for (const Touch& other : std::ranges::equal_range(touches, touch.line, {}, &Touch::line)) {
        if (other.thread != thread && (other.bytes & touch.bytes) != 0) return true;
      }
    }
  }
  return false;
}

class LockStepKeeper : public Rewriter {
 public:
  explicit LockStepKeeper(const Kernel& kernel)
      : Rewriter(kernel), footprints_(kernel), needsBarrier_(kernel) {
    while (grew_) {
      grew_ = false;
      Pending pending;
      scan(*kernel.body, pending);
    }
  }

 private:
  /// Beyond about a second of searching, barriers go in unasked.
  static constexpr size_t kMaxThreadsCompared = 30'000'000;

  /// The ids of the accesses that no barrier has followed yet.
  using Pending = std::set<uint32_t>;

  bool conflicts(const Node& earlier, const Node& later) {
    if (earlier.access.buffer != later.access.buffer) return false;
    if (earlier.op == later.op && earlier.op != Op::Store) return false;
    const Footprint* a = footprints_.of(earlier);
    const Footprint* b = footprints_.of(later);
    if (a == nullptr || b == nullptr) return true;
    threadsCompared_ += a->offsets.size();
    return threadsCompared_ > kMaxThreadsCompared || overlapWithinWavefront(*a, *b);
  }

  void scanAccess(const Node& access, Pending& pending) {
    constexpr size_t kMaxPending = 256;  // Keeps the search linear.
    const auto clashes = [&](uint32_t id) { return conflicts(source.nodes[id], access); };
    if (needsBarrier_[&access] || pending.size() > kMaxPending ||
        std::ranges::any_of(pending, clashes)) {
      needsBarrier_[&access] = true;
      pending.clear();
    }
    pending.insert(access.id);
  }

  void scan(const Node& node, Pending& pending) {
    if (source.accessesLocalMemory(node)) {
      scanAccess(node, pending);
    } else if (node.synchronizes()) {
      pending.clear();
    } else if (node.op == Op::Exit) {
      afterConstruct_[node.owner].insert(pending.begin(), pending.end());
    } else if (node.op == Op::Repeat) {
      Pending& carried = roundLoop_[node.owner];
      for (const uint32_t id : pending) grew_ |= carried.insert(id).second;
    } else if (node.has(kConstruct)) {
      scanConstruct(node, pending);
    }
  }

  // A wavefront runs both arms of an If, one after the other, and threads that jump away wait for
  // the rest. So what any path left pending stays pending.
  void scanConstruct(const Node& construct, Pending& pending) {
    if (construct.op == Op::Loop) {
      pending.insert(roundLoop_[&construct].begin(), roundLoop_[&construct].end());
    }
    for (const Region& region : construct.regions) {
      Pending inside = pending;
      for (Value child : region) scan(*child, inside);
      if (construct.op != Op::If) pending.clear();
      pending.merge(inside);
    }
    pending.merge(afterConstruct_[&construct]);
    afterConstruct_.erase(&construct);
  }

  void rewrite(const Node& old) override {
    if (needsBarrier_[&old]) {
      build.effect(Op::Barrier, Type::None, static_cast<uint64_t>(Scope::Wavefront));
    }
    copy(old);
  }

  Footprints footprints_;
  NodeMap<bool> needsBarrier_;
  std::unordered_map<Value, Pending> afterConstruct_;
  std::unordered_map<Value, Pending> roundLoop_;
  bool grew_ = true;
  size_t threadsCompared_ = 0;
};

}  // namespace

Kernel keepLockStep(const Kernel& kernel) { return LockStepKeeper(kernel).run(); }

}  // namespace ilium::ir
