// What a kernel runs over: the user's choice, or else enough to cover its first output.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "cli/bindings.h"
#include "runtime/context.h"

namespace ilium::cli {

class LaunchShape {
 public:
  /// Throws if an option does not suit this kind of kernel.
  LaunchShape(const il::Program& program, const RunOptions& options);

  /// The extent in threads from (0, 0), once it is known.
  std::optional<Size> threads() const;

  /// Settles the size, if it was not given.
  void cover(std::span<const Binding> bindings);

  /// Whether there is a thread with this pixel position or absolute id.
  bool contains(const il::Extent& thread) const;

  runtime::Event launch(runtime::Context& context, const runtime::Module& module) const;

  bool isGrid() const { return program_.kind == il::KernelKind::Compute; }
  /// In pixels or in groups.
  const il::Extent& size() const { return *size_; }
  const il::Extent& origin() const { return origin_; }
  const il::Extent& group() const { return group_; }

  std::string describe() const;

 private:
  const il::Program& program_;
  std::optional<il::Extent> size_;
  il::Extent origin_ = {0, 0, 0};
  il::Extent group_ = {1, 1, 1};
};

/// `64`, `8 x 8` or `4 x 4 x 4`.
std::string showExtent(const il::Extent& extent);

}  // namespace ilium::cli
