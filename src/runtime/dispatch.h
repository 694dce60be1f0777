// Turns a module's bindings into a queued launch.
#pragma once

#include "runtime/module.h"
#include "runtime/streams.h"

namespace ilium::runtime {

/// The module's bindings with the device's own slots filled in, and null in those that the kernel
/// does not use. Throws if one that it uses is unbound.
Module::Bindings resolveBindings(const Module& module, Device& device);

/// Fills in `launch.bindings` apart from their memory, and copies the constant buffers that no
/// queued work writes.
void describeBindings(const Program& program, const Module::Bindings& bindings,
                      devices::Launch& launch);

/// Queues the kernel, and whatever brings its resources to it and its results back.
void dispatch(Streams& streams, const Program& program, const Module::Bindings& bindings,
              std::shared_ptr<const devices::Kernel> kernel, devices::Launch launch,
              const std::function<void()>& beforeKernel);

}  // namespace ilium::runtime
