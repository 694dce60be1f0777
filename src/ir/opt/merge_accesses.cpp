// Load and store vectorisation. IL's scalar accesses move one word each, so kernels reach a small
// struct with several. Where those fill an aligned 16-byte element with no other access to the
// buffer between them, one wide access does for all. The buffer's size is a multiple of 16, so the
// four words are all in range or all out of it.
//
//   load a[4i]; load a[4i + 1]; load a[4i + 2]; load a[4i + 3]   =>   load 16 bytes a[i]
#include <algorithm>
#include <map>
#include <unordered_map>

#include "ir/analysis/addresses.h"
#include "ir/opt/passes.h"
#include "ir/patterns.h"
#include "ir/rewriter.h"

namespace ilium::ir {
namespace {

constexpr unsigned kWords = 4;

/// The accesses to the words of one element, by word.
using Element = std::array<Value, kWords>;

/// Which word of which aligned element an access reaches.
struct Word {
  /// The form of an index with its two low bits clear, and how many elements beyond that it is.
  std::pair<AffineForm, uint32_t> element;
  uint32_t number = 0;
};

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
    Word firstWord;
    Element words = {};
  };

  static bool continues(const Run& run, const Node& access, const Word& word) {
    return run.first != nullptr && run.first->op == access.op &&
           run.firstWord.element == word.element && run.words[word.number] == nullptr;
  }

  /// None unless the access could be part of a wider one.
  std::optional<Word> wordOf(const Node& access) {
    const Address address = access.address();
    if (access.op == Op::Atomic || access.access.elementBytes != 4 ||
        !source.bufferOf(access).wholeElements || access.access.bounds == Bounds::Clamped ||
        !isLinear(address) || !countsAllWords(address.width)) {
      return std::nullopt;
    }
    if (!addresses_) addresses_.emplace(source);
    const auto [base, constant] = splitConstant(address.x);
    AffineForm form = addresses_->of(base);
    if (!addresses_->isExact(base) || AddressAnalysis::constantBitsOf(form) < 2)
      return std::nullopt;
    const uint32_t offset = constant + form.constant % kWords;
    form.constant -= form.constant % kWords;
    return Word{{std::move(form), offset / kWords}, offset % kWords};
  }

  static bool countsAllWords(Value width) {
    return width->isConstant() || width->argument().kind == Argument::Kind::Elements;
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
      const std::optional<Word> word = wordOf(*node);
      if (!word || !continues(run, *node, *word)) run = {};
      if (!word) continue;
      if (run.first == nullptr) run = {node, *word};
      run.words[word->number] = node;
      if (std::ranges::count(run.words, nullptr) != 0) continue;
      // Loads move up to the first, and stores down to the last.
      for (Value part : run.words) elements_[part] = {};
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
    const auto number = static_cast<uint32_t>(std::ranges::find(words, &old) - words.begin());
    Value firstWord = build.with(Op::ISub, mapped(old.address().x), number);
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

  std::optional<AddressAnalysis> addresses_;  ///< Most kernels never need it.
  /// For the access that stands for its element, that element; for the others, nulls.
  std::unordered_map<Value, Element> elements_;
};

}  // namespace

bool mergeAccesses(Kernel& kernel, const Target& /*target*/) {
  AccessMerger merger(kernel);
  if (!merger.foundElements()) return false;
  kernel = merger.run();
  return true;
}

}  // namespace ilium::ir
