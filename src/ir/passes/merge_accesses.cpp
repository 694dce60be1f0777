// IL's scalar loads and stores move one word each, so kernels reach a small struct with several.
// Where those fill an aligned element, one wide access does for all.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "ir/passes/passes.h"
#include "ir/patterns.h"
#include "ir/rewriter.h"

namespace ilium::ir {
namespace {

constexpr unsigned kWords = 4;

/// The accesses to the words of one element, by word.
using Element = std::array<Value, kWords>;

/// A word's index as `base + offset`.
std::pair<Value, uint32_t> splitIndex(Value index) {
  if (index->op == Op::IAdd && index->operands[1]->isConstant()) {
    return {index->operands[0], static_cast<uint32_t>(index->operands[1]->immediate)};
  }
  return {index, 0};
}

class AccessMerger : public Rewriter {
 public:
  explicit AccessMerger(const Kernel& kernel) : Rewriter(kernel) {
    walk(*kernel.body, [this](const Node& node) {
      for (const Region& region : node.regions) findElements(region);
    });
  }

  bool foundElements() const { return !elements_.empty(); }

 private:
  /// The element that a buffer's latest accesses, with no other in between, have begun.
  struct Run {
    Value first = nullptr;
    Element words = {};
  };

  static bool continues(const Run& run, const Node& access) {
    if (run.first == nullptr || run.first->op != access.op) return false;
    const auto [base, offset] = splitIndex(access.address().x);
    const auto [firstBase, firstOffset] = splitIndex(run.first->address().x);
    return base == firstBase && offset / kWords == firstOffset / kWords &&
           run.words[offset % kWords] == nullptr;
  }

  bool isMergeable(const Node& access) const {
    const Buffer& buffer = source.bufferOf(access);
    const Address address = access.address();
    return access.op != Op::Atomic && access.access.elementBytes == 4 && buffer.wholeElements &&
           access.access.bounds != Bounds::Clamped && isLinear(address) &&
           countsAllWords(address.width) && splitIndex(address.x).first->facts.trailingZeros >= 2;
  }

  static bool countsAllWords(Value width) {
    return width->isConstant() ||
           Argument::decode(width->immediate).kind == Argument::Kind::Elements;
  }

  void findElements(const Region& region) {
    std::map<uint16_t, Run> runs;
    for (Value node : region) {
      if (!node->accessesMemory() || node->access.ordering != Ordering::None) {
        if (!node->has(kPure)) runs.clear();
        continue;
      }
      if (source.bufferOf(*node).aliased || node->op == Op::Atomic) runs.clear();
      Run& run = runs[node->access.buffer];
      if (!isMergeable(*node) || !continues(run, *node)) run = {};
      if (!isMergeable(*node)) continue;
      if (run.first == nullptr) run.first = node;
      run.words[splitIndex(node->address().x).second % kWords] = node;
      if (std::ranges::count(run.words, nullptr) != 0) continue;
      // Loads move up to the first, and stores down to the last.
      for (Value word : run.words) elements_[word] = {};
      elements_[node->op == Op::Load ? run.first : node] = run.words;
    }
  }

  void rewrite(const Node& old) override {
    const auto found = elements_.find(&old);
    if (found == elements_.end()) return copy(old);
    const Element& words = found->second;
    if (words[0] == nullptr) return;

    const Buffer& buffer = source.bufferOf(old);
    Value count = buffer.space == Space::Global
                      ? build.argument({Argument::Kind::Elements, buffer.slot, kWords * 4})
                      : build.u32(buffer.bytes / (kWords * 4));
    const auto [base, offset] = splitIndex(old.address().x);
    Value firstWord = build.with(Op::IAdd, mapped(base), offset / kWords * kWords);
    const Address address = build.linear(build.with(Op::UDiv, firstWord, kWords), count);
    const Access access{.buffer = old.access.buffer, .elementBytes = kWords * 4};
    if (old.op == Op::Load) {
      const Values loaded = build.load(access, address);
      for (unsigned word = 0; word < kWords; ++word) define(words[word]->results[0], loaded[word]);
      return;
    }
    Values data;
    for (Value store : words) data.push_back(mapped(store->data()[0]));
    build.store(access, address, data);
  }

  /// For the access that stands for its element, that element; for the others, nulls.
  std::unordered_map<Value, Element> elements_;
};

}  // namespace

Kernel mergeAccesses(Kernel kernel) {
  AccessMerger merger(kernel);
  return merger.foundElements() ? merger.run() : std::move(kernel);
}

}  // namespace ilium::ir
