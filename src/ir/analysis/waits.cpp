#include "ir/analysis/waits.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>
#include <utility>

#include "ir/analysis/addresses.h"

namespace ilium::ir {
namespace {

bool isRead(const Node& node) { return node.op == Op::Load || node.op == Op::Atomic; }
bool isWrite(const Node& node) { return node.op == Op::Store || node.op == Op::Atomic; }

/// The backward slice of some nodes within a construct: all there that decides their values, or
/// whether they are reached.
class Slice {
 public:
  Slice(const Kernel& kernel, const Nesting& nesting, const Node& scope, const Values& roots)
      : kernel_(kernel), nesting_(nesting), scope_(scope) {
    for (Value root : roots) add(root);
    size_t next = 0;
    while (next < nodes.size()) addSourcesOf(*nodes[next++]);
  }

  Values nodes;

 private:
  void add(Value node) {
    if (nesting_.encloses(&scope_, node) && seen_.insert(node).second) nodes.push_back(node);
  }

  void addSourcesOf(const Node& node) {
    if (node.op == Op::Result) {
      add(node.owner);
      for (Value exit : node.owner->exits) add(exit->operands[node.index()]);
    } else if (node.op == Op::Parameter) {
      add(node.owner);
      add(node.owner->operands[node.index()]);
      if (Value repeat = node.owner->repeat()) add(repeat->operands[node.index()]);
    } else if (node.op != Op::Exit && node.op != Op::Loop) {
      for (Value operand : node.operands) add(operand);
    }
    if (!node.has(kPure)) add(nesting_.parentOf(&node));
    for (Value exit : node.exits) add(exit);
    if (node.op == Op::Load && kernel_.bufferOf(node).space == Space::Private &&
        privateBuffers_.insert(node.access.buffer).second) {
      walk(scope_, [&](const Node& other) {
        if (isWrite(other) && other.access.buffer == node.access.buffer) add(&other);
      });
    }
  }

  const Kernel& kernel_;
  const Nesting& nesting_;
  const Node& scope_;
  std::unordered_set<Value> seen_;
  std::set<uint16_t> privateBuffers_;
};

class WaitFinder {
 public:
  WaitFinder(const Kernel& kernel, Waits& waits)
      : kernel_(kernel), addresses_(kernel), nesting_(addresses_.nesting()), waits_(waits) {}

  void find() {
    walk(*kernel_.body, [this](const Node& node) {
      if (node.op == Op::Yield) classify(*nesting_.parentOf(&node));
    });
    findSignals();
    findHandOvers();
  }

 private:
  void classify(const Node& loop) {
    if (loop.op != Op::Loop) return;
    Values ways;
    walk(loop, [&](const Node& node) {
      if (node.op == Op::Exit && !nesting_.encloses(&loop, node.owner)) ways.push_back(&node);
    });
    if (ways.size() == 1 && retriesUpdate(loop, *ways[0])) {
      retries_.insert(&loop);
      return;
    }
    const Slice ending(kernel_, nesting_, loop, ways);
    for (Value read : ending.nodes) {
      if (!isRead(*read) || !kernel_.bufferOf(*read).isShared() || walksOn(loop, *read)) continue;
      waits_.loops.try_emplace(&loop, Wait::Unlikely);
      if (takesWork(loop, *read) || searches(loop, *read)) continue;
      waits_.loops[&loop] = Wait::Polling;
      waits_.accesses[read] = Ordering::Acquire;
      polled_.emplace(read->access.buffer, read);
    }
  }

  /// Whether the loop ends when a compare-exchange finds what the thread last saw there. That fails
  /// only because another thread has made progress.
  bool retriesUpdate(const Node& loop, const Node& exit) const {
    Value test = nesting_.parentOf(&exit);
    if (test->op != Op::If || nesting_.parentOf(test) != &loop) return false;
    Value comparison = test->operands[0];
    if (comparison->op != (test->regions[0].back() == &exit ? Op::IEq : Op::INe)) return false;
    return std::ranges::any_of(std::array{0, 1}, [&](size_t side) {
      Value old = comparison->operands[side];
      Value guess = comparison->operands[1 - side];
      if (old->op != Op::Atomic || old->access.atomic != AtomicOp::CompareExchange ||
          old->data()[1] != guess) {
        return false;
      }
      if (guess->op == Op::Parameter && guess->owner == &loop)
        guess = loop.repeat()->operands[guess->index()];
      Value read = guess->op == Op::Result ? guess->owner : guess;
      return isRead(*read) && nesting_.encloses(&loop, read) &&
             read->access.buffer == old->access.buffer && read->address().x == old->address().x;
    });
  }

  /// Whether each iteration reads a constant distance further on.
  bool walksOn(const Node& loop, const Node& read) {
    return std::ranges::any_of(std::array{read.address().x, read.address().y}, [&](Value position) {
      bool moves = false;
      for (const AffineForm::Term& term : addresses_.of(position).terms) {
        const Unknown& unknown = addresses_.unknown(term.unknown);
        if (unknown.loop == &loop) {
          moves = true;
        } else if (unknown.loopDepth > nesting_.loopDepthOf(&loop) && unknown.loop == nullptr) {
          return false;
        }
      }
      return moves && addresses_.of(position).bits >= kBitsOfAWordIndex;
    });
  }

  /// Whether a read advances a counter that nothing else in the loop changes atomically.
  static bool takesWork(const Node& loop, const Node& read) {
    if (read.op != Op::Atomic || read.access.atomic != AtomicOp::Add ||
        !read.data()[0]->isConstant() || read.data()[0]->isConstant(0)) {
      return false;
    }
    return !contains(loop, [&](const Node& other) {
      return other.op == Op::Atomic && &other != &read &&
             other.access.buffer == read.access.buffer && other.address().x == read.address().x;
    });
  }

  /// Whether a read's address changes in a way that a look at a row of flags would not.
  bool searches(const Node& loop, const Node& read) const {
    const bool stores = contains(loop, [&](const Node& node) {
      return node.op == Op::Store && kernel_.bufferOf(node).isShared();
    });
    const Slice slice(kernel_, nesting_, loop, {read.address().x, read.address().y});
    return std::ranges::any_of(slice.nodes, [&](Value node) {
      if (node->op != Op::Parameter || node->owner != &loop) return false;
      return stores || !staysOrSteps(*node, loop.repeat()->operands[node->index()]);
    });
  }

  static bool staysOrSteps(const Node& parameter, Value next, unsigned depth = 4) {
    if (next == &parameter || next->isConstant()) return true;
    if (depth == 0) return false;
    const auto follows = [&](Value value) { return staysOrSteps(parameter, value, depth - 1); };
    const auto isStep = [](Value value) {
      return value->isConstant() || int64_t{value->facts.max} - value->facts.min <= kLargestStep;
    };
    const Values& operands = next->operands;
    switch (next->op) {
      case Op::Select: return follows(operands[1]) && follows(operands[2]);
      case Op::URem: return follows(operands[0]);
      case Op::And:
      case Op::IAdd:
      case Op::ISub:
        return (isStep(operands[1]) && follows(operands[0])) ||
               (isStep(operands[0]) && follows(operands[1]));
      case Op::Result:
        return next->owner->has(kConstruct) &&
               std::ranges::all_of(next->owner->exits, [&](Value exit) {
                 return follows(exit->operands[next->index()]);
               });
      default: return false;
    }
  }

  /// Any write to a buffer that is polled may be what ends the wait.
  void findSignals() {
    walk(*kernel_.body, [this](const Node& node) {
      const auto isPolled = [&](const auto& poll) {
        return kernel_.mayShareMemory(*poll.second, node);
      };
      if (isWrite(node) && std::ranges::any_of(polled_, isPolled))
        waits_.accesses.try_emplace(&node, Ordering::Release);
    });
  }

  /// An atomic can also tell a wavefront that it is the last, and may read what all have written.
  /// So one that follows a write to a buffer, and decides a later read of it, orders both.
  void findHandOvers() {
    const bool hasGroupBarrier = contains(*kernel_.body, [](const Node& node) {
      return node.op == Op::Barrier && node.scope() == Scope::Group;
    });
    struct Uses {
      Value firstWrite = nullptr;
      bool isRead = false;
      Values readConditions;  ///< What decides whether and where later reads happen.
    };
    std::map<uint16_t, Uses> memories;
    walk(*kernel_.body, [&](const Node& node) {
      if (!kernel_.accessesSharedMemory(node)) return;
      if (hasGroupBarrier && kernel_.accessesLocalMemory(node)) return;
      Uses& uses = memories[kernel_.bufferOf(node).aliased ? UINT16_MAX : node.access.buffer];
      if (uses.firstWrite == nullptr) {
        if (isWrite(node)) uses.firstWrite = &node;
      } else if (isRead(node) && node.access.wordMask != 0) {
        uses.readConditions.push_back(nesting_.parentOf(&node));
        if (!std::exchange(uses.isRead, true))
          std::ranges::copy(kernel_.body->exits, std::back_inserter(uses.readConditions));
        uses.readConditions.push_back(node.address().x);
      }
    });
    for (const auto& [memory, uses] : memories) {
      const Slice conditions(kernel_, nesting_, *kernel_.body, uses.readConditions);
      for (Value node : conditions.nodes) {
        if (node->op == Op::Atomic && nesting_.precedes(uses.firstWrite, node) && !isRetried(*node))
          waits_.accesses.try_emplace(node, Ordering::Both);
      }
    }
  }

  /// Whether an atomic only decides if its own loop goes round, as in an update by compare-exchange
  /// or the lock on a shared register.
  bool isRetried(const Node& atomic) const {
    Value parent = nesting_.parentOf(&atomic);
    return parent->op == Op::Loop &&
           (parent->is(Role::OneInstruction) ? parent->results.empty() : retries_.contains(parent));
  }

  static constexpr unsigned kBitsOfAWordIndex = 28;
  static constexpr int64_t kLargestStep = 16;

  const Kernel& kernel_;
  AddressAnalysis addresses_;
  const Nesting& nesting_;
  Waits& waits_;
  std::map<uint16_t, Value> polled_;  ///< One poll of each buffer.
  std::unordered_set<Value> retries_;
};

}  // namespace

Waits::Waits(const Kernel& kernel) { WaitFinder(kernel, *this).find(); }

}  // namespace ilium::ir
