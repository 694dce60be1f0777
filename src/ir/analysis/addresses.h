#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>

#include "ir/analysis/divergence.h"
#include "ir/analysis/nesting.h"

namespace ilium::ir {

/// A word for each thread of a group.
using PerThread = std::vector<uint32_t>;

/// An integer that is not known until the kernel runs.
struct Unknown {
  int64_t min = INT32_MIN;
  int64_t max = INT32_MAX;
  bool isUniform = false;    ///< The threads of a wavefront that compute it together agree on it.
  unsigned loopDepth = 0;    ///< It may change in each iteration of this many enclosing loops.
  Value value = nullptr;     ///< Set if it is a value of the kernel, less its trailing zeros.
  Value loop = nullptr;      ///< Set if it counts this loop's iterations from 0.
  Value lastTest = nullptr;  ///< The If that leaves that loop when the count is `max`.
};

/// `constant + offsets[thread] + the sum of factor * unknown`, modulo 2^bits.
struct AffineForm {
  struct Term {
    uint32_t unknown;
    uint32_t factor;
    auto operator<=>(const Term&) const = default;
  };

  uint32_t constant = 0;
  /// Begins with 0, and is null if all are. Equal offsets have one address.
  const PerThread* offsets = nullptr;
  std::vector<Term> terms;  ///< In the order of their unknowns.
  unsigned bits = 32;

  bool operator==(const AffineForm&) const = default;
  /// Whether the thread's number alone decides the value.
  bool isKnown() const { return terms.empty() && bits == 32; }
  uint32_t knownPart(size_t thread) const {
    return constant + (offsets != nullptr ? (*offsets)[thread] : 0);
  }
};

/// Splits an integer into what depends on the thread's number in its group, which is worked out for
/// every thread, and a linear combination of unknowns. Two addresses with the same base thus have a
/// known distance, whatever the base is. Forms are computed on demand.
class AddressAnalysis {
 public:
  explicit AddressAnalysis(const Kernel& kernel);

  const Nesting& nesting() const { return nesting_; }

  /// For a 32-bit value, or a boolean as 0 or 1.
  const AffineForm& of(Value value) { return of(value, 0); }
  /// Each thread's value, if nothing else decides it.
  std::optional<PerThread> valuesOf(Value value);
  const Unknown& unknown(uint32_t number) const { return unknowns_[number]; }

  /// `a + factor * b`.
  AffineForm sum(const AffineForm& a, const AffineForm& b, uint32_t factor = 1);
  /// Whether the threads of a wavefront that compute a value together agree on it.
  bool isUniform(Value value) { return isUniform(value, 0); }
  /// Whether the form of a value decides all its bits.
  bool isExact(Value value) { return isExact(value, 0); }
  /// How many low bits of a form are the same in all threads and launches: those of its constant.
  static unsigned constantBitsOf(const AffineForm& form);
  /// How much a value grows with a Position or a GroupId on one axis, as far as its form shows.
  uint32_t factorOf(Value value, Op leaf, unsigned axis);
  bool hasUniformTerms(const AffineForm& form) const;

 private:
  const AffineForm& of(Value value, unsigned depth);
  bool isUniform(Value value, unsigned depth);
  bool isExact(Value value, unsigned depth);
  std::optional<AffineForm> ofPure(const Node& node, unsigned depth);
  AffineForm evaluated(const Node& node);
  std::optional<AffineForm> ofBitwise(const Node& node, const AffineForm& a, const AffineForm& b);
  std::optional<AffineForm> shiftedRight(const AffineForm& form, unsigned count);
  std::optional<AffineForm> ofInductionVariable(const Node& parameter, unsigned depth);
  void boundIterations(const Node& loop, unsigned depth);
  AffineForm opaque(Value value, bool isUniform);
  AffineForm multipleOfNew(const Unknown& unknown, uint32_t factor);

  template <typename Word>
  AffineForm tabulate(const Word& wordOf);

  const Nesting nesting_;
  const Divergence divergence_;
  const size_t threads_;
  std::unordered_map<Value, AffineForm> forms_;
  std::set<PerThread> offsets_;
  std::deque<Unknown> unknowns_;
  std::unordered_map<Value, uint32_t> iterations_;  ///< The unknown that counts each loop's.
  std::set<Value> bounded_;                         ///< The loops whose tests have been looked at.
  /// The unknown for `(terms + constant) >> count`.
  std::map<std::tuple<std::vector<AffineForm::Term>, uint32_t, unsigned>, uint32_t> quotients_;
};

}  // namespace ilium::ir
