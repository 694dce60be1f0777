// A kernel's addresses, and what they are made from, as linear functions of the thread's position.
#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "il/data_flow.h"

namespace ilium::binding {

/// What tells one thread from another.
enum Coordinate : uint8_t {
  kX,  ///< The pixel's, or vAbsTid's
  kY,
  kFlatId,
  kGroupX,
  kFlatGroupId,
  kLocalId,      ///< Flat, within the group
  kAppendCount,  ///< What an append counter gave the thread
  kCoordinates,
};

/// `constant + sum(factors[c] * c)`, give or take what the other members say.
struct AffineValue {
  bool isKnown = false;
  bool isFloat = false;
  bool isShifted = false;  ///< By an amount from a constant buffer, or from memory.
  bool isBlurred = false;  ///< By a clamp, a choice, or some function of the id within the group.
  std::array<float, kCoordinates> factors = {};
  double constant = 0;
  double loopStep = 0;  ///< The most that one iteration adds to it. Infinite if that is not known.

  bool isExact() const { return isKnown && !isShifted && !isBlurred && loopStep == 0; }
  bool isUniform() const { return isKnown && factors == decltype(factors){}; }
  bool follows(Coordinate which) const;
};

AffineValue scaled(AffineValue value, double factor);
AffineValue sum(AffineValue a, const AffineValue& b);

class AffineValues {
 public:
  AffineValues(const il::Program& program, const il::DataFlow& flow);

  /// As its user reads it.
  AffineValue of(const il::Use& use) const { return of(use.value, use.type == il::Type::Float); }

 private:
  AffineValue of(il::ValueId id, bool asFloat) const;
  AffineValue builtin(const il::FlowValue& value) const;
  AffineValue result(const il::FlowValue& value) const;
  AffineValue choice(const il::FlowValue& value) const;
  AffineValue reloaded(il::ValueId load) const;
  AffineValue induction(il::ValueId merge) const;
  AffineValue opaque(const il::FlowValue& value) const;
  AffineValue known(il::ValueId id) const;
  bool isFloat(il::ValueId id) const;

  const il::Declarations& declared_;
  const std::vector<il::FlowValue>& values_;
  std::unordered_map<il::ValueId, AffineValue> forms_;
};

}  // namespace ilium::binding
