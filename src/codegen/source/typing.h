#pragma once

#include <vector>

#include "ir/kernel.h"

namespace ilium::codegen::source {

enum class Scalar : uint8_t { Bool, Uint, Float, Ulong, Double };

constexpr Scalar integerOf(ir::Type type) {
  if (type == ir::Type::Bool) return Scalar::Bool;
  return type == ir::Type::B64 ? Scalar::Ulong : Scalar::Uint;
}
constexpr Scalar realOf(ir::Type type) {
  return type == ir::Type::B64 ? Scalar::Double : Scalar::Float;
}
constexpr bool isReal(Scalar scalar) { return scalar == Scalar::Float || scalar == Scalar::Double; }
constexpr unsigned bytesOf(Scalar scalar) {
  return scalar == Scalar::Ulong || scalar == Scalar::Double ? 8 : 4;
}

/// How a buffer is declared. All its accesses use one scalar type, as C's aliasing rules demand.
struct Storage {
  Scalar word = Scalar::Uint;
  uint8_t elementBytes = 0;  ///< Of its widest access; 0 if it has none.
};

/// The IR's values are only bits. This gives each the C type that needs the fewest casts.
class Typing {
 public:
  explicit Typing(const ir::Kernel& kernel);

  /// Not for constants, which take any type, or for the results of loads, which take the buffer's.
  Scalar of(ir::Value value) const;
  const Storage& storageOf(uint16_t buffer) const { return storage_[buffer]; }

 private:
  void findFloatSigns(const ir::Values& nodes);
  void flow(ir::Value from, ir::Value member);
  void vote(const ir::Node& user);
  void chooseStorage(const ir::Values& nodes);
  int leaning(ir::Value value) const;
  ir::Value leaderOf(ir::Value value) const;

  const ir::Kernel& kernel_;
  /// Values that flow into one another unchanged share a leader, which holds their votes.
  mutable ir::NodeMap<ir::Value> leaders_;
  ir::NodeMap<int> votes_;  ///< Positive for floating point.
  ir::NodeMap<bool> isFloatSign_;
  std::vector<Storage> storage_;
};

}  // namespace ilium::codegen::source
