#pragma once

#include <mutex>

#include "devices/opencl/session.h"
#include "devices/opencl/variant.h"

namespace ilium::devices::opencl {

/// A variant that the driver has compiled.
class BuiltKernel final : public Kernel {
 public:
  BuiltKernel(std::shared_ptr<Session> session, Variant variant);

  /// False if the kernel never touches the slot's memory.
  bool needsBuffer(size_t slot) const;

  /// Every binding that it needs lies in one of the session's buffers.
  void enqueue(cl_command_queue queue, const Launch& launch, cl_event* event) const;

 private:
  void setArguments(const Launch& launch) const;

  std::shared_ptr<Session> session_;
  Variant variant_;
  Owned<cl_kernel> kernel_;
  uint32_t maxThreads_;       ///< In a work-group of this kernel.
  mutable std::mutex mutex_;  ///< Arguments belong to the kernel object until it is queued.
};

}  // namespace ilium::devices::opencl
