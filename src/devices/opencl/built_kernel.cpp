#include "devices/opencl/built_kernel.h"

#include <algorithm>

#include "codegen/pixel_block.h"
#include "devices/arguments.h"
#include "support/log.h"

namespace ilium::devices::opencl {

using codegen::source::Parameter;

BuiltKernel::BuiltKernel(std::shared_ptr<Session> session, Variant variant)
    : session_(std::move(session)), variant_(std::move(variant)) {
  const std::string text = std::move(variant_.source.text);
  log(LogLevel::Debug, "OpenCL C:\n{}", text);
  kernel_ = session_->build(text, variant_.source.buildOptions, codegen::source::kEntryName);
  const auto allowed = valueOf<size_t>(session_->api().clGetKernelWorkGroupInfo, kernel_.get(),
                                       session_->candidate().id, CL_KERNEL_WORK_GROUP_SIZE);
  maxThreads_ = std::clamp<size_t>(allowed, 1, session_->limits().groupThreads);
}

bool BuiltKernel::needsBuffer(size_t slot) const {
  return std::ranges::any_of(variant_.source.parameters, [slot](const Parameter& parameter) {
    return parameter.kind == Parameter::Kind::Buffer && parameter.slot == slot;
  });
}

void BuiltKernel::setArguments(const Launch& launch) const {
  const Api& api = session_->api();
  cl_uint index = 0;
  const auto set = [&]<typename Value>(Value value) {
    const auto bytes = std::as_bytes(std::span(&value, 1));
    check(api.clSetKernelArg(kernel_.get(), index++, bytes.size(), bytes.data()),
          "pass an argument to a kernel");
  };
  for (const Parameter& parameter : variant_.source.parameters) {
    if (parameter.kind == Parameter::Kind::Word) {
      set(argumentValue(parameter.argument, launch));
    } else if (parameter.kind == Parameter::Kind::Buffer) {
      set(session_->bufferOf(*launch.bindings[parameter.slot].memory));
    } else {
      set(cl_ulong{launch.bindings[parameter.slot].offset / parameter.elementBytes});
    }
  }
}

void BuiltKernel::enqueue(cl_command_queue queue, const Launch& launch, cl_event* event) const {
  std::array<size_t, 3> local = {variant_.source.workGroup[0], 1, 1};
  std::array<size_t, 3> global = {size_t{launch.size[0]} * variant_.groupThreads, launch.size[1],
                                  launch.size[2]};
  if (variant_.groupThreads == 0) {
    // Powers of two keep the shapes few, since a driver may compile again for each.
    const auto block =
        codegen::pixelBlock(variant_.workload, launch.size[0], std::bit_ceil(launch.size[1]),
                            std::bit_floor(std::min(maxThreads_, codegen::kPixelBlockThreads)));
    for (size_t axis = 0; axis < 2; ++axis) {
      local[axis] = std::min(block[axis], session_->limits().groupEdges[axis]);
      global[axis] = (launch.size[axis] + local[axis] - 1) / local[axis] * local[axis];
    }
  }

  const std::lock_guard lock(mutex_);
  setArguments(launch);
  const cl_int status = session_->api().clEnqueueNDRangeKernel(
      queue, kernel_.get(), 3, nullptr, global.data(), local.data(), 0, nullptr, event);
  // Some drivers understate this limit, so it only explains a refusal.
  if (status != CL_SUCCESS && local[0] > maxThreads_) {
    fail(ErrorKind::NotSupported,
         "the kernel needs {} threads in a group, and this OpenCL device allows it {} "
         "(CL_KERNEL_WORK_GROUP_SIZE)",
         local[0], maxThreads_);
  }
  check(status, "launch a kernel on the OpenCL device");
}

}  // namespace ilium::devices::opencl
