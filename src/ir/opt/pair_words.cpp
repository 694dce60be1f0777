// IL keeps a double in two components. Splitting and joining it costs shuffles on a SIMD machine,
// so where two words travel together through memory or round a loop, they become one 64-bit value.
// Its halves are the same bits as before, and the Builder cancels each Pack of a Low and a High.
//
//   lo, hi = load 4-byte words      d = load 8-byte word
//   fadd pack(lo, hi), x       =>   fadd d, x
#include <algorithm>
#include <unordered_map>

#include "ir/opt/passes.h"
#include "ir/rewriter.h"

namespace ilium::ir {
namespace {

bool isMember(Value value) { return value->op == Op::Result || value->op == Op::Parameter; }

class WordPairer : public Rewriter {
 public:
  explicit WordPairer(const Kernel& kernel) : Rewriter(kernel), highOf_(kernel), isHigh_(kernel) {
    walk(*kernel.body, [this](const Node& node) {
      if (node.op == Op::Pack) pair(node.operands[0], node.operands[1]);
      if (node.op == Op::Exit) pairHalves(node.operands, node.owner->results);
      if (node.op == Op::Repeat) pairHalves(node.operands, node.owner->parameters);
      if (node.op == Op::Store && storesPairs(node)) foundPairs_ = true;
    });
  }

  bool foundPairs() const { return foundPairs_; }

 private:
  bool isFree(Value word) const { return highOf_[word] == nullptr && !isHigh_[word]; }

  // Private memory keeps each word of all lanes together, so it has no pairs to offer.
  bool canWiden(const Node& access) const {
    return source.bufferOf(access).space != Space::Private;
  }

  void pair(Value low, Value high) {
    if (!isMember(low) || low == high || low->op != high->op || low->owner != high->owner) return;
    if (!isFree(low) || !isFree(high)) return;
    const bool adjacent = low->index() % 2 == 0 && high->index() == low->index() + 1;
    if (low->owner->op == Op::Load && !(adjacent && canWiden(*low->owner))) return;
    highOf_[low] = high;
    isHigh_[high] = true;
    foundPairs_ = true;
  }

  void pairHalves(const Values& supplied, const std::vector<Node*>& members) {
    std::unordered_map<Value, Value> lowMembers;
    for (Value member : members) {
      Value word = supplied[member->index()];
      if (word->op == Op::Low) lowMembers.emplace(word->operands[0], member);
    }
    for (Value member : members) {
      Value word = supplied[member->index()];
      const auto low = word->op == Op::High ? lowMembers.find(word->operands[0]) : lowMembers.end();
      if (low != lowMembers.end()) pair(low->second, member);
    }
  }

  bool storesPairs(const Node& store) const {
    const auto words = store.data();
    const unsigned mask = store.access.wordMask;
    const bool wholePairs = mask == 0x3 || mask == 0xC || mask == 0xF;
    return wholePairs && canWiden(store) && words[0]->type == Type::B32 &&
           words[std::countr_zero(mask)]->op == Op::Low;
  }

  void defineHalves(Value low, Value high, Value whole) {
    define(low, build(Op::Low, whole));
    define(high, build(Op::High, whole));
  }

  void rewrite(const Node& old) override {
    if (old.op == Op::Load &&
        std::ranges::any_of(old.results, [this](Value word) { return isHigh_[word]; })) {
      size_t number = 0;
      for (Value whole : build.load(old.access, mapped(old.address()), Type::B64)) {
        defineHalves(old.results[number], old.results[number + 1], whole);
        number += 2;
      }
    } else if (old.op == Op::Store && storesPairs(old)) {
      const Values words = mapped(old.data());
      Values wholes;
      for (size_t number = 0; number < words.size(); number += 2) {
        const bool written = (old.access.wordMask >> number & 1) != 0;
        wholes.push_back(written ? build(Op::Pack, words[number], words[number + 1]) : nullptr);
      }
      build.store(old.access, mapped(old.address()), wholes);
    } else {
      copy(old);
    }
  }

  Values supply(const Node& supplier) override {
    const Node& construct = supplier.op == Op::Loop ? supplier : *supplier.owner;
    Values values;
    for (Value member : supplier.op == Op::Exit ? construct.results : construct.parameters) {
      if (isHigh_[member]) continue;
      Value value = mapped(supplier.operands[member->index()]);
      if (Value high = highOf_[member]) {
        value = build(Op::Pack, value, mapped(supplier.operands[high->index()]));
      }
      values.push_back(value);
    }
    return values;
  }

  void receive(const Node& construct, Op member, const Values& values) override {
    auto value = values.begin();
    for (Value old : member == Op::Result ? construct.results : construct.parameters) {
      if (highOf_[old] != nullptr) {
        defineHalves(old, highOf_[old], *value++);
      } else if (!isHigh_[old]) {
        define(old, *value++);
      }
    }
  }

  NodeMap<Value> highOf_;
  NodeMap<bool> isHigh_;
  bool foundPairs_ = false;
};

}  // namespace

bool pairWords(Kernel& kernel, const Target& /*target*/) {
  constexpr int kMaxRounds = 8;  // Each reaches through one more level of nesting.
  int rounds = 0;
  for (; rounds < kMaxRounds; ++rounds) {
    WordPairer pairer(kernel);
    if (!pairer.foundPairs()) break;
    kernel = pairer.run();
  }
  return rounds != 0;
}

}  // namespace ilium::ir
