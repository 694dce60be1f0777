// IL's plain product gives 0 for 0 x anything, and its division a finite number for x / 0. Each
// rule costs comparisons and selects, and each has a one-instruction guess that is either right or
// NaN. So is all that plain arithmetic makes of such a guess.
#pragma once

#include <unordered_set>

#include "ir/analysis/divergence.h"
#include "ir/kernel.h"

namespace ilium::ir {

using ValueSet = std::unordered_set<Value>;

struct Guesses {
  ValueSet guessed;
  ValueSet doubtful;  ///< Those, and all that is right or NaN through them.
};

struct LoopGuesses : Guesses {
  /// Ifs that leave the loop on a comparison of doubtful values. A NaN must take them too.
  ValueSet breaks;
};

struct StretchGuesses : Guesses {
  Region firstTry;   ///< The stretch, without what only the rules need.
  Region secondTry;  ///< That, and all that a wrong guess can change.
  Values outputs;    ///< What later code uses of the second try.
  Values witnesses;  ///< All is right if none of these is NaN.
};

/// Whether a node is a plain product that takes extra instructions to make 0 x anything give 0.
bool isCostlyProduct(const Node& node);

/// If a node gives another value in place of the infinity or NaN that a zero argument makes, the
/// result without that rule; else null.
Value unguardedResult(const Node& node);

inline bool canGuess(const Node& node) {
  return isCostlyProduct(node) || unguardedResult(node) != nullptr;
}

/// Of a loop with no effects. Only products are guessed: programs do divide by zero on purpose, as
/// for a body's pull on itself, and the whole loop would then run twice.
LoopGuesses guessesInLoop(const Node& loop);

/// Of a run of pure nodes, of which later code uses `usedLater`. Uniform values and addresses stay
/// exact, since a second version would hide their pattern across a vector's lanes.
StretchGuesses guessesInStretch(const Region& stretch, const ValueSet& usedLater,
                                const Divergence& divergence);

/// The comparison that decides one of LoopGuesses::breaks.
Value comparisonOf(const Node& test);

}  // namespace ilium::ir
