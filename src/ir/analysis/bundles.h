#pragma once

#include <deque>

#include "ir/analysis/divergence.h"

namespace ilium::ir {

/// Isomorphic values, one for each word of an element in memory. They are the
/// results of a load, the parameters of a loop, or pure operations of one kind in one region.
struct Bundle {
  Values words;
  Value last = nullptr;  ///< Of operations, the one that comes last. Nothing needs any before it.

  /// Operand `number` of each operation.
  Values operandsAt(size_t number) const;
  /// What a Loop or its Repeat gives each parameter.
  Values suppliedBy(const Node& supplier) const;
};

/// SLP vectorisation, within the SIMD lanes. A vector of threads can compute on a bundle as it lies
/// in memory, element after element, and need not transpose it into a vector for each word. This
/// finds the bundles for which that pays.
class Bundles {
 public:
  Bundles(const Kernel& kernel, const Divergence& divergence);

  /// Null if it is in none.
  const Bundle* holding(Value word) const { return holders_[word]; }
  /// The bundle of just these words in this order, or null.
  const Bundle* find(std::span<const Value> words) const;

 private:
  class Finder;
  class Judge;

  void dissolve(Bundle& bundle);

  std::deque<Bundle> bundles_;  ///< Those that were dissolved have no words.
  NodeMap<Bundle*> holders_;
};

}  // namespace ilium::ir
