// Writes code that works on single words. A value is the name of a component, such as `r30.x`.
#pragma once

#include <functional>

#include "random/writer.h"

namespace ilium::random {

/// A word of a raw UAV, of LDS, of GDS or (with Space::None) of the global buffer.
struct Variable {
  il::Space space = il::Space::Uav;
  uint32_t id = 0;
  uint32_t address = 0;  ///< The temporary that holds it.
};

class ScalarWriter {
 protected:
  using Code = std::function<void()>;

  explicit ScalarWriter(Writer& writer) : w_(writer) {}

  /// Emits `mnemonic` into a new temporary, and gives its component.
  std::string compute(std::string_view mnemonic, const std::string& operands) {
    std::string component = fmt::format("r{}.x", w_.scratch());
    w_.line("{} {}, {}", mnemonic, component, operands);
    return component;
  }
  std::string compute(std::string_view mnemonic, const std::string& a, const std::string& b) {
    return compute(mnemonic, a + ", " + b);
  }
  std::string multiplyAdd(const std::string& a, uint32_t factor, const std::string& b) {
    return compute("imad", a + ", " + w_.integer(factor), b);
  }

  void when(const std::string& condition, const Code& body) {
    w_.line("if_logicalnz {}", condition);
    body();
    w_.line("endif");
  }

  std::string load(const Variable& from) {
    if (from.space == il::Space::None) return compute("mov", fmt::format("g[r{}.x]", from.address));
    return compute(fmt::format("{}{}_load_id({})", prefixOf(from),
                               from.space == il::Space::Uav ? "_raw" : "", from.id),
                   fmt::format("r{}.x", from.address));
  }

  void store(const Variable& to, const std::string& value) {
    if (to.space == il::Space::None) {
      w_.line("mov g[r{}.x].x, {}", to.address, value);
    } else if (to.space == il::Space::Uav) {
      w_.line("uav_raw_store_id({}) mem.x, r{}.x, {}", to.id, to.address, value);
    } else {
      w_.line("{}_store_id({}) r{}.x, {}", prefixOf(to), to.id, to.address, value);
    }
  }

  /// Gives the old value.
  std::string atomic(std::string_view operation, const Variable& at, const std::string& operands) {
    return compute(fmt::format("{}_read_{}_id({})", prefixOf(at), operation, at.id),
                   fmt::format("r{}.x", at.address), operands);
  }

  std::string compareExchange(const Variable& at, const std::string& expected,
                              const std::string& replacement) {
    return atomic(
        "cmp_xchg", at,
        at.space == il::Space::Uav ? replacement + ", " + expected : expected + ", " + replacement);
  }

  Writer& w_;

 private:
  static std::string_view prefixOf(const Variable& variable) {
    return variable.space == il::Space::Lds   ? "lds"
           : variable.space == il::Space::Gds ? "gds"
                                              : "uav";
  }
};

}  // namespace ilium::random
