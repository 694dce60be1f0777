#include "ir/analysis/bundles.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>
#include <unordered_map>
#include <utility>

namespace ilium::ir {

Values Bundle::operandsAt(size_t number) const {
  Values operands;
  for (Value word : words) operands.push_back(word->operands[number]);
  return operands;
}

Values Bundle::suppliedBy(const Node& supplier) const {
  Values operands;
  for (Value word : words) operands.push_back(supplier.operands[word->index()]);
  return operands;
}

/// Starts from the loads, and follows their words forwards.
class Bundles::Finder {
 public:
  Finder(Bundles& found, const Kernel& kernel, const Divergence& divergence)
      : found_(found), kernel_(kernel), divergence_(divergence), times_(kernel), users_(kernel) {}

  void run() {
    visit(*kernel_.body, nullptr);
    for (Bundle& bundle : found_.bundles_) {
      if (std::ranges::count(bundle.words, nullptr) != 0) found_.dissolve(bundle);
    }
    dissolveThoseNeededEarly();
  }

  // Backwards, since the words of a dissolved bundle need their operands sooner.
  void dissolveThoseNeededEarly() {
    for (Bundle* bundle : std::views::reverse(completed_)) {
      if (isNeededEarly(*bundle)) found_.dissolve(*bundle);
    }
  }

 private:
  /// Operations of one kind on one bundle. The nth on each of its words make the nth new bundle.
  struct Series {
    std::vector<Bundle*> bundles;
    std::array<size_t, 4> counts = {};
  };
  using Kind = std::tuple<const Region*, Op, bool, Type, Type, size_t, const Bundle*>;

  void visit(const Node& node, const Region* region) {
    times_[&node] = ++time_;
    for (Value operand : node.operands) {
      if (found_.holding(operand) != nullptr) users_[operand].push_back(&node);
    }
    if (node.op == Op::Load && isWholeElement(node))
      add({node.results.begin(), node.results.end()});
    if (node.has(kPure)) join(node, region);
    for (const Region& inner : node.regions) {
      for (Value child : inner) visit(*child, &inner);
    }
  }

  bool isWholeElement(const Node& load) const {
    return load.results.size() > 1 && load.access.wordMask == (1U << load.results.size()) - 1 &&
           kernel_.bufferOf(load).space != Space::Private &&
           divergence_.shapeOf(load.results[0]).isVarying();
  }

  void add(Values words) {
    Bundle& bundle = found_.bundles_.emplace_back(Bundle{std::move(words)});
    for (Value word : bundle.words) found_.holders_[word] = &bundle;
  }

  void join(const Node& node, const Region* region) {
    const auto operand = std::ranges::find_if(
        node.operands, [this](Value value) { return found_.holding(value) != nullptr; });
    if (operand == node.operands.end() || !divergence_.shapeOf(&node).isVarying()) return;
    const Bundle& source = *found_.holding(*operand);
    const size_t word = std::ranges::find(source.words, *operand) - source.words.begin();
    Series& series =
        series_[{region, node.op, node.mayFuse(), node.type, node.operands.back()->type,
                 operand - node.operands.begin(), &source}];
    const size_t number = series.counts.at(word)++;
    if (number == series.bundles.size())
      series.bundles.push_back(&found_.bundles_.emplace_back(Bundle{Values(source.words.size())}));
    Bundle& bundle = *series.bundles[number];
    bundle.words[word] = bundle.last = &node;
    found_.holders_[&node] = &bundle;
    if (std::ranges::count(bundle.words, nullptr) != 0) return;
    completed_.push_back(&bundle);
    for (size_t place = 0; place < node.operands.size(); ++place) {
      if (Values words = bundle.operandsAt(place); areFreeParameters(words)) add(std::move(words));
    }
  }

  bool areFreeParameters(const Values& words) const {
    return std::ranges::all_of(words, [&](Value word) {
      return word->op == Op::Parameter && word->owner == words[0]->owner &&
             word->type != Type::Bool && divergence_.shapeOf(word).isVarying() &&
             found_.holding(word) == nullptr && std::ranges::count(words, word) == 1;
    });
  }

  bool isNeededEarly(const Bundle& bundle) const {
    const auto isEarly = [&](Value user) {
      const Bundle* holder = found_.holding(user);
      return times_[holder != nullptr ? holder->last : user] <= times_[bundle.last];
    };
    return std::ranges::any_of(
        bundle.words, [&](Value word) { return std::ranges::any_of(users_[word], isEarly); });
  }

  Bundles& found_;
  const Kernel& kernel_;
  const Divergence& divergence_;
  uint32_t time_ = 0;
  NodeMap<uint32_t> times_;
  NodeMap<Values> users_;
  std::map<Kind, Series> series_;
  std::vector<Bundle*> completed_;
};

/// Bundles that feed one another stay only if, together, they save more transposing than they add.
class Bundles::Judge {
 public:
  Judge(Bundles& found, const Kernel& kernel, const Divergence& divergence)
      : found_(found), kernel_(kernel), divergence_(divergence), weights_(kernel) {}

  void run() {
    visit(*kernel_.body, 1);
    for (const auto& [bundle, weight] : takenApart_) gains_[bundle] -= weight;
    std::unordered_map<const Bundle*, int64_t> totals;
    for (const auto& [bundle, gain] : gains_) totals[leaderOf(bundle)] += gain;
    for (Bundle& bundle : found_.bundles_) {
      if (totals[leaderOf(&bundle)] <= 0) found_.dissolve(bundle);
    }
  }

 private:
  /// The cost of transposing one word of a bundle, which is higher for a mask.
  static int64_t shuffleCostOf(Value word) { return word->type == Type::Bool ? 4 : 1; }

  /// `weight` is a guess at how often the node runs.
  void visit(const Node& node, int64_t weight) {
    constexpr int64_t kMaxWeight = 1 << 18;
    const int64_t inside =
        node.op == Op::Loop ? std::min(weight * kLikelyIterations, kMaxWeight) : weight;
    const bool leavesOnce = node.op == Op::Exit && !divergence_.isDivergent(*node.owner);
    weights_[&node] = leavesOnce ? weights_[node.owner] : weight;
    for (Value result : node.results) weights_[result] = weight;
    for (Value parameter : node.parameters) weights_[parameter] = inside;
    count(node);
    for (const Region& region : node.regions) {
      for (Value child : region) visit(*child, inside);
    }
  }

  void count(const Node& node) {
    const int64_t weight = weights_[&node];
    if (const Bundle* bundle = found_.holding(&node)) {
      for (size_t number = 0; bundle->last == &node && number < node.operands.size(); ++number)
        feed(bundle->operandsAt(number), *bundle, weight);
      return;
    }
    if (node.op == Op::Loop || node.op == Op::Repeat) return supply(node);
    std::span<const Value> operands = node.operands;
    if (const Bundle* stored = node.op == Op::Store ? found_.find(node.data()) : nullptr) {
      gains_[stored] += weight;
      operands = operands.first(Address::kOperands);
    }
    for (Value operand : operands) takeApart(operand, weight);
    if (node.op == Op::Load && found_.holding(node.results[0]) != nullptr)
      gains_[found_.holding(node.results[0])] += weight;
  }

  void supply(const Node& supplier) {
    for (Value parameter : supplier.suppliedParameters()) {
      const Bundle* bundle = found_.holding(parameter);
      if (bundle == nullptr) {
        takeApart(supplier.operands[parameter->index()], weights_[&supplier]);
      } else if (bundle->words[0] == parameter) {
        feed(bundle->suppliedBy(supplier), *bundle, weights_[&supplier]);
      }
    }
  }

  void feed(const Values& words, const Bundle& user, int64_t weight) {
    if (const Bundle* source = found_.find(words)) {
      if (const Bundle* leader = leaderOf(source); leader != leaderOf(&user))
        leaders_[leaderOf(&user)] = leader;
      return;
    }
    int64_t changes = 0;  // What a loop leaves unchanged is put together before it.
    for (Value word : words) {
      takeApart(word, weight);
      if (!divergence_.shapeOf(word).isUniform())
        changes = std::max({changes, weights_[word], int64_t{1}});
    }
    gains_[&user] -= shuffleCostOf(words[0]) * std::min(changes, weight);
  }

  void takeApart(Value word, int64_t weight) {
    if (const Bundle* bundle = found_.holding(word)) {
      int64_t& most = takenApart_[bundle];
      most = std::max(most, shuffleCostOf(word) * std::min(weight, weights_[word]));
    }
  }

  const Bundle* leaderOf(const Bundle* bundle) {
    const Bundle* leader = bundle;
    while (leaders_.contains(leader)) leader = leaders_[leader];
    while (bundle != leader) bundle = std::exchange(leaders_[bundle], leader);
    return leader;
  }

  Bundles& found_;
  const Kernel& kernel_;
  const Divergence& divergence_;
  NodeMap<int64_t> weights_;
  std::unordered_map<const Bundle*, int64_t> gains_, takenApart_;
  std::unordered_map<const Bundle*, const Bundle*> leaders_;
};

Bundles::Bundles(const Kernel& kernel, const Divergence& divergence) : holders_(kernel) {
  Finder finder(*this, kernel, divergence);
  finder.run();
  Judge(*this, kernel, divergence).run();
  finder.dissolveThoseNeededEarly();
}

const Bundle* Bundles::find(std::span<const Value> words) const {
  const Bundle* bundle = holding(words[0]);
  return bundle != nullptr && std::ranges::equal(bundle->words, words) ? bundle : nullptr;
}

void Bundles::dissolve(Bundle& bundle) {
  for (Value word : std::exchange(bundle.words, {})) {
    if (word != nullptr) holders_[word] = nullptr;
  }
}

}  // namespace ilium::ir
