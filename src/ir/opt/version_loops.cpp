// Loop versioning, to remove bounds checks. A loop that walks along a resource converts, clamps and
// checks a coordinate in every iteration. If the coordinate is an induction variable and the trip
// count is known on entry, it lies between its first and last values, so one test of those does for
// all. An unrolled version with an integer counter and no checks goes first, and the loop itself
// takes the iterations that are left over: all of them, if the test fails.
//
//   loop x from x0 {                 n = (x0 and limit - 1 are in range) ? trips / 4 * 4 : 0
//     if (x >= limit) exit           loop i from 0 to n by 4 {
//     load clamped a[ftos(x)]   =>     load proven a[ftos(x0) + i + k], for k from 0 to 3
//     repeat x + 1.0                 }
//   }                                the loop as it was, from x0 + n
#include <algorithm>
#include <cmath>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "ir/analysis/divergence.h"
#include "ir/analysis/induction.h"
#include "ir/opt/passes.h"
#include "ir/patterns.h"
#include "ir/rewriter.h"

namespace ilium::ir {
namespace {

/// Bounds induction variables and trip counts. Up to twice this, floats that are multiples of a
/// quarter add exactly.
constexpr int32_t kLimit = 1 << 20;

/// An induction variable, or a value derived from one, that is `first + iteration * step`, provided
/// that `holds`.
struct Progression {
  Value first;
  int32_t step;
  bool isFloat;
  Value holds;
  Value counter;        ///< The loop parameter that it comes from.
  int32_t largestStep;  ///< On the way from there.
};

std::optional<int32_t> smallInteger(Value constant, bool isFloat) {
  if (!constant->isConstant()) return std::nullopt;
  const double value =
      isFloat ? constant->asFloat() : static_cast<double>(static_cast<int32_t>(constant->bits()));
  if (!(std::abs(value) <= kLimit) || value != std::floor(value)) return std::nullopt;
  return static_cast<int32_t>(value);
}

class LoopVersioner : public Rewriter {
 public:
  LoopVersioner(const Kernel& kernel, const Target& target)
      : Rewriter(kernel),
        target_(target),
        divergence_(Divergence::inGroup(kernel)),
        loopOf_(kernel),
        testsLanes_(target.runsInLanes() && !contains(*kernel.body, [&](const Node& node) {
                      return node.synchronizes() || kernel.accessesLocalMemory(node);
                    })) {}

 private:
  void rewrite(const Node& old) override {
    if (firstIteration_ != nullptr) return rewriteInFastLoop(old);
    const auto isObstacle = [&](const Node& node) {
      return node.synchronizes() || (node.op == Op::Loop && &node != &old);
    };
    if (!canDuplicateLoop(old) || contains(old, isObstacle)) return copy(old);

    loop_ = &old;
    nodes_ = 0;
    walk(old, [&](const Node& node) {
      ++nodes_;
      loopOf_[&node] = &old;
      for (Value result : node.results) loopOf_[result] = &old;
      for (Value parameter : node.parameters) loopOf_[parameter] = &old;
    });
    progressions_.clear();
    provenAxes_.clear();
    counters_.clear();
    settled_.clear();
    holds_ = build.boolean(true);
    if (findEnding()) findCoordinates();
    if (!provenAxes_.empty()) settleFixedBreaks();
    if (provenAxes_.empty() || holds_->isConstant(0)) return copy(old);

    beginBlockInPlaceOf(old);
    const Values rest = runFastVersion();
    if (build.isReachable()) runRemainder(rest);
    endInPlaceOf(old);
  }

  // The test must be the same for all threads, since a SIMD machine loads for idle lanes too.
  bool isFixed(Value value) const {
    return loopOf_[value] != loop_ && divergence_.shapeOf(value).isUniform();
  }
  Value both(Value a, Value b) { return build(Op::And, a, b); }

  Value isExact(Value real) {
    Value quarters = build(Op::FMul, real, build.f32(4));
    return both(build(Op::FGe, build.f32(kLimit), build.absFloat(real)),
                build(Op::FEq, build(Op::Floor, quarters), quarters));
  }

  Value valueAt(const Progression& value, Value iteration) {
    Value distance = build.with(Op::IMul, iteration, static_cast<uint32_t>(value.step));
    return value.isFloat ? build(Op::FAdd, value.first, build(Op::SToF, distance))
                         : build(Op::IAdd, value.first, distance);
  }

  std::optional<Progression> progressionOf(Value old) {
    if (loopOf_[old] != loop_ || old->type != Type::B32) return std::nullopt;
    if (const auto known = progressions_.find(old); known != progressions_.end())
      return known->second;
    std::optional<Progression> found = old->op == Op::Parameter ? counterOf(*old) : derive(*old);
    if (found && (found->step == 0 || std::abs(found->step) > kLimit)) found.reset();
    if (found && found->isFloat) found->holds = both(found->holds, isExact(found->first));
    if (found) found->largestStep = std::max(found->largestStep, std::abs(found->step));
    return progressions_[old] = found;
  }

  std::optional<Progression> counterOf(const Node& parameter) {
    const auto variable =
        inductionVariableOf(parameter, [](Value value) { return value->isConstant(); });
    if (!variable || !isFixed(variable->first)) return std::nullopt;
    int64_t step = 0;
    for (const auto& [amount, isSubtracted] : variable->steps) {
      const auto part = smallInteger(amount, variable->isFloat);
      if (!part || isSubtracted || *part * step < 0 || std::abs(step + *part) > kLimit)
        return std::nullopt;
      step += *part;
    }
    return Progression{mapped(variable->first),
                       static_cast<int32_t>(step),
                       variable->isFloat,
                       build.boolean(true),
                       &parameter,
                       0};
  }

  std::optional<Progression> derive(const Node& node) {
    if (!node.has(kPure) || node.operands.size() > 2) return std::nullopt;
    const size_t moving = node.has(kCommutative) && isFixed(node.operands[0]) ? 1 : 0;
    Value other = node.operands.size() == 2 ? node.operands[1 - moving] : nullptr;
    std::optional<Progression> result = progressionOf(node.operands[moving]);
    if (!result || result->isFloat != node.has(kReadsFloat) ||
        (other != nullptr && !isFixed(other)))
      return std::nullopt;

    Value operandFirst = result->first;
    std::optional<int64_t> factor = 1;
    switch (node.op) {
      case Op::IAdd:
      case Op::Floor: break;
      case Op::FAdd: result->holds = both(result->holds, isExact(mapped(other))); break;
      case Op::IMul:
      case Op::FMul:
      case Op::PlainMul: factor = smallInteger(other, result->isFloat); break;
      case Op::Shl: factor = other->isConstant() ? int64_t{1} << other->bits() : 0; break;
      case Op::FToS:
        if (node.operands[0]->op != Op::Floor && node.operands[0]->op != Op::SToF)
          return std::nullopt;
        break;
      case Op::SToF:
        result->holds = both(result->holds, isExact(build(Op::SToF, operandFirst)));
        break;
      case Op::SMin:
      case Op::SMax: {  // Sampling guards its offsets with limits that no such counter reaches.
        if (!other->isConstant()) return std::nullopt;
        Value reach = build.with(Op::IAdd, operandFirst,
                                 static_cast<uint32_t>(node.op == Op::SMin ? kLimit : -kLimit));
        result->holds = both(both(result->holds, isExact(build(Op::SToF, operandFirst))),
                             build(Op::IEq, build(node.op, reach, mapped(other)), reach));
        break;
      }
      default: return std::nullopt;
    }
    if (!factor || std::abs(*factor * result->step) > kLimit) return std::nullopt;
    result->first = other != nullptr ? build(node.op, operandFirst, mapped(other))
                                     : build(node.op, operandFirst);
    result->step *= static_cast<int32_t>(*factor);
    result->isFloat = node.has(kWritesFloat);
    return result;
  }

  /// Adds to the entry test what a progression needs in order to hold through all iterations.
  void rely(const Progression& value) {
    Value fewEnough = build.with(Op::ULt, tripCount_, kLimit / value.largestStep);
    holds_ = both(holds_, both(value.holds, fewEnough));
    counters_.insert(value.counter);
  }

  /// An If with an arm that only leaves the loop.
  struct Break {
    Value test;
    bool leavesIfTrue;
  };

  std::vector<Break> breaks() const {
    std::vector<Break> found;
    for (Value node : loop_->regions[0]) {
      for (size_t arm = 0; node->op == Op::If && arm < 2; ++arm) {
        const Region& region = node->regions[arm];
        const bool onlyLeaves =
            std::ranges::none_of(region, [](Value inner) { return inner->has(kConstruct); });
        if (onlyLeaves && region.back()->owner == loop_) found.push_back({node, arm == 0});
      }
    }
    return found;
  }

  bool findEnding() {
    return std::ranges::any_of(breaks(), [this](const Break& way) {
      return countIterations(*way.test, way.leavesIfTrue);
    });
  }

  // Programs add breaks that are never taken, to steer AMD's scheduler.
  void settleFixedBreaks() {
    for (const auto [test, leavesIfTrue] : breaks()) {
      if (!isFixed(test->operands[0])) continue;
      Value condition = mapped(test->operands[0]);
      holds_ = both(holds_, leavesIfTrue ? build.invert(condition) : condition);
      settled_[test] = !leavesIfTrue;
    }
  }

  // Division guesses the count, and the comparison itself confirms it.
  bool countIterations(const Node& test, bool leavesIfTrue) {
    Value comparison = test.operands[0];
    Value opposite = operandBeside(comparison, Op::Xor, 1);
    if (opposite != nullptr) comparison = opposite;
    if (!comparison->has(kComparison)) return false;
    const size_t moving = isFixed(comparison->operands[0]) ? 1 : 0;
    const auto counter = progressionOf(comparison->operands[moving]);
    if (!counter || counter->isFloat != comparison->has(kReadsFloat) ||
        !isFixed(comparison->operands[1 - moving]))
      return false;

    Value limit = mapped(comparison->operands[1 - moving]);
    const auto leavesAt = [&](Value iteration) {
      Value value = valueAt(*counter, iteration);
      Value outcome =
          moving == 0 ? build(comparison->op, value, limit) : build(comparison->op, limit, value);
      return leavesIfTrue == (opposite == nullptr) ? outcome : build.invert(outcome);
    };
    Value distance = counter->isFloat ? build(Op::FToS, build.subtractFloat(limit, counter->first))
                                      : build(Op::ISub, limit, counter->first);
    if (counter->step < 0) distance = build.negateInteger(distance);
    Value guess = build.with(Op::UDiv, distance, std::abs(counter->step));
    Value iterations = build.select(leavesAt(guess), guess, build.with(Op::IAdd, guess, 1));
    Value leavesEarlier =
        build(Op::Or, leavesAt(build.u32(0)), leavesAt(build.with(Op::ISub, iterations, 1)));
    holds_ = both(both(leavesAt(iterations), build.invert(leavesEarlier)),
                  build.with(Op::INe, iterations, 0));
    tripCount_ = iterations;
    settled_[&test] = !leavesIfTrue;
    rely(*counter);
    return true;
  }

  void findCoordinates() {
    walk(*loop_, [this](const Node& node) {
      if (node.op != Op::Load) return;
      prove(node, kAxisX, node.address().x, node.address().width);
      prove(node, kAxisY, node.address().y, node.address().height);
      if (!testsLanes_ || !provenAxes_.contains(&node)) return;
      proveStill(node, kAxisX, node.address().x, node.address().width);
      proveStill(node, kAxisY, node.address().y, node.address().height);
    });
  }

  void prove(const Node& load, uint8_t axis, Value coordinate, Value limit) {
    const auto walked = progressionOf(coordinate);
    if (!walked || walked->isFloat || (load.access.provenAxes & axis) != 0) return;
    rely(*walked);
    Value lastIteration = build.with(Op::ISub, tripCount_, 1);
    Value end = build.with(Op::UMin, mapped(limit), INT32_MAX);
    holds_ = both(holds_, both(build(Op::ULt, walked->first, end),
                               build(Op::ULt, valueAt(*walked, lastIteration), end)));
    provenAxes_[&load] |= axis;
  }

  /// Adds to the entry test that a load's loop-invariant coordinate is in range in every lane.
  void proveStill(const Node& load, uint8_t axis, Value coordinate, Value limit) {
    if (loopOf_[coordinate] == loop_ || (load.access.provenAxes & axis) != 0) return;
    Value end = build.with(Op::UMin, mapped(limit), INT32_MAX);
    holds_ = both(holds_, build(Op::InAllLanes, build(Op::ULt, mapped(coordinate), end)));
    provenAxes_[&load] |= axis;
  }

  /// The fast loop has fewer than kLimit iterations, so only each iteration need be quick.
  bool isQuick() const {
    constexpr size_t kMaxCost = 256;
    size_t cost = 0;
    walk(*loop_, [&](const Node& node) {
      cost +=
          node.accessesMemory() && !provenAxes_.contains(&node) ? kMaxCost : target_.costs.of(node);
    });
    return cost <= kMaxCost;
  }

  uint32_t unrollFactor() const {
    constexpr size_t kMaxCopies = 16;
    return std::bit_floor(
        std::clamp<size_t>(target_.costs.versionUnrollBudget / nodes_, 1, kMaxCopies));
  }

  /// Emits the loop's region without its Repeat, and gives what that would pass on.
  Values runIteration(const Values& parameters) {
    define(loop_->parameters, parameters);
    rewriteRegion(Region(loop_->regions[0].begin(), loop_->regions[0].end() - 1));
    return build.isReachable() ? mapped(loop_->repeat()->operands) : parameters;
  }

  /// Gives the parameters for the iteration after the last.
  Values runFastVersion() {
    const uint32_t copies = unrollFactor();
    Value iterations =
        build.select(holds_, build.with(Op::And, tripCount_, ~(copies - 1)), build.u32(0));
    Values values = mapped(loop_->operands);
    values.push_back(build.u32(0));
    Node* fast = build.beginLoop(values, isQuick() ? Role::Quick : Role::Plain);
    values.assign(fast->parameters.begin(), fast->parameters.end() - 1);
    firstIteration_ = fast->parameters.back();
    build.when(build(Op::SGe, firstIteration_, iterations), [&] { build.exit(fast, values); });
    for (copy_ = 0; copy_ < copies; ++copy_) values = runIteration(values);
    values.push_back(build.with(Op::IAdd, std::exchange(firstIteration_, nullptr), copies));
    build.repeat(values);
    values = build.end();

    for (size_t number = 0; number < values.size(); ++number) {
      if (!counters_.contains(loop_->parameters[number])) continue;
      const Progression& counter = *progressions_.at(loop_->parameters[number]);
      values[number] = build.select(build.with(Op::IEq, iterations, 0), counter.first,
                                    valueAt(counter, iterations));
    }
    return values;
  }

  void runRemainder(const Values& first) {
    const Node* loop = build.beginLoop(first, Role::Cold);
    build.repeat(runIteration({loop->parameters.begin(), loop->parameters.end()}));
    build.end();
  }

  Value fastCoordinate(Value old) {
    if (loopOf_[old] != loop_) return mapped(old);
    const Progression& coordinate = *progressions_.at(old);
    return build.with(Op::IAdd, valueAt(coordinate, firstIteration_),
                      copy_ * static_cast<uint32_t>(coordinate.step));
  }

  void rewriteInFastLoop(const Node& old) {
    if (const auto settled = settled_.find(&old); settled != settled_.end()) {
      Value condition = mapped(old.operands[0]);
      define(old.operands[0], build.boolean(settled->second));
      copy(old);
      return define(old.operands[0], condition);
    }
    const auto proven = provenAxes_.find(&old);
    if (proven == provenAxes_.end()) return copy(old);
    Access access = old.access;
    access.provenAxes |= proven->second;
    Address address = mapped(old.address());
    if ((proven->second & kAxisX) != 0) address.x = fastCoordinate(old.address().x);
    if ((proven->second & kAxisY) != 0) address.y = fastCoordinate(old.address().y);
    define(old.results, build.load(access, address, old.results[0]->type));
  }

  Target target_;
  Divergence divergence_;
  NodeMap<Value> loopOf_;
  bool testsLanes_;  ///< Not where later passes add barriers, which change what idle lanes hold.

  // Of the loop at hand.
  Value loop_ = nullptr;
  size_t nodes_ = 0;
  std::unordered_map<Value, std::optional<Progression>> progressions_;
  std::unordered_set<Value> counters_;  ///< Those that the entry test covers.
  std::unordered_map<Value, uint8_t> provenAxes_;
  Value tripCount_ = nullptr;
  std::unordered_map<Value, bool> settled_;  ///< The Ifs that go one way in the fast loop.
  Value holds_ = nullptr;
  Value firstIteration_ = nullptr;  ///< Of the current unrolled copies; set inside the fast loop.
  uint32_t copy_ = 0;
};

}  // namespace

bool versionLoops(Kernel& kernel, const Target& target) {
  if (!target.duplicatesCode || !contains(*kernel.body, Op::Loop)) return false;
  kernel = LoopVersioner(kernel, target).run();
  return true;
}

}  // namespace ilium::ir
