#pragma once

#include <optional>

#include "ir/kernel.h"

namespace ilium::codegen::source {

/// A sum that is written as one fma.
struct FusedSum {
  ir::Value product = nullptr;
  ir::Value addend = nullptr;
  bool negatesProduct = false;
};

/// Decides which values need no name, because they read better inside their only user.
class Folding {
 public:
  explicit Folding(const ir::Kernel& kernel);

  bool isFolded(ir::Value value) const { return folded_[value]; }
  bool isUsed(ir::Value value) const { return uses_[value] != 0; }
  std::optional<FusedSum> fusedSumOf(const ir::Node& sum) const;

 private:
  void visit(const ir::Region& region);
  void foldOperands(const ir::Node& user);
  bool belongsTo(ir::Value value, const ir::Node& user) const;

  ir::NodeMap<uint32_t> uses_;
  ir::NodeMap<const ir::Region*> regions_;
  ir::NodeMap<uint32_t> weights_;  ///< The operations in a value's expression.
  ir::NodeMap<bool> folded_;
};

}  // namespace ilium::codegen::source
