// A copy of a kernel that stops at the end of its data, for calls in which the zeros beyond that
// would change a result.
#pragma once

#include "binding/spare_threads.h"
#include "runtime/program.h"

namespace ilium::binding {

/// The words of the constant buffer that the copy has besides the kernel's own slots.
struct DataBounds {
  uint32_t threads = UINT32_MAX;
  uint32_t bytes = UINT32_MAX;
  uint32_t unused[2] = {};
};

class BoundedKernel {
 public:
  BoundedKernel(const il::Program& original, SpareEffects effects);

  const SpareEffects& effects() const { return effects_; }

  /// The number of the buffer for DataBounds. Nothing if the kernel leaves none free.
  std::optional<uint32_t> boundsBuffer() const { return boundsBuffer_; }

  /// Made on first use, from the same kernel as the constructor's.
  std::shared_ptr<runtime::Program> program(const runtime::Program& original) const;

 private:
  SpareEffects effects_;
  std::optional<uint32_t> boundsBuffer_;
  mutable std::once_flag made_;
  mutable std::shared_ptr<runtime::Program> program_;
};

}  // namespace ilium::binding
