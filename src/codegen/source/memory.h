#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codegen/source/values.h"

namespace ilium::codegen::source {

/// Writes the declarations of buffers, and the statements that access them.
class MemoryWriter {
 public:
  explicit MemoryWriter(Values& values);

  /// A parameter, a local or private array, or a table with its contents. It has no semicolon.
  std::string declaration(uint16_t buffer);

  /// The lines for a Load, a Store or an Atomic. Defines its results.
  std::vector<std::string> access(const ir::Node& node);

 private:
  struct Place {
    std::optional<Expression> isInside;
    Expression index;
  };

  bool isInScratch(const ir::Buffer& memory) const {
    return memory.space == ir::Space::Private && values_.options.usesScratch;
  }
  std::string elementType(uint16_t buffer, unsigned bytes);
  std::string qualified(uint16_t buffer, const std::string& type) const;
  std::string pointerTo(uint16_t buffer, const std::string& type) const {
    return qualified(buffer, type) + "*";
  }
  Place placeOf(const ir::Node& node);
  Expression element(const ir::Node& node, const Place& place);
  Expression part(const ir::Node& node, const Place& place, unsigned bytes, unsigned number);
  bool needsBytes(const ir::Node& node) const;

  std::string load(const ir::Node& node, const Place& place);
  std::vector<std::string> store(const ir::Node& node, const Place& place);
  Expression atomic(const ir::Node& node, const Place& place);

  Values& values_;
  Language& language_;
  bool communicates_;  ///< Threads may pass data through global memory.
  bool usesLocks_;     ///< Even threads of different groups may.
};

}  // namespace ilium::codegen::source
