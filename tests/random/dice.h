#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <vector>

#include "il/program.h"

namespace ilium::random {

/// What a register or buffer is meant to hold. Keeping to it most of the time keeps values away
/// from NaN and zero, where little would be tested.
enum class Content : uint8_t { Floats, Integers, Doubles };

/// The same choices for a seed. Another compiler may order calls, and so kernels, differently.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  uint32_t bits() { return static_cast<uint32_t>(engine_()); }
  uint32_t below(size_t count) { return engine_() % count; }
  int between(int lowest, int highest) {
    return lowest + static_cast<int>(below(highest - lowest + 1));
  }
  bool percent(unsigned chance) { return below(100) < chance; }

  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  template <typename T>
  const T& pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

  Content content() {
    return pick({Content::Floats, Content::Floats, Content::Integers, Content::Doubles});
  }

  /// Mostly ordinary values, with edge cases mixed in.
  il::Bits4 element(Content content);

 private:
  uint32_t floatBits();
  uint32_t integerBits();
  uint64_t doubleBits();

  std::mt19937_64 engine_;
};

}  // namespace ilium::random
