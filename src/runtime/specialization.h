// Works out which variant a launch needs. Whatever a kernel cannot depend on is left at its
// default, so that variants are few.
#pragma once

#include "runtime/module.h"

namespace ilium::runtime {

/// The threads in a group: as declared, or else as `requested`. Throws if the two disagree or the
/// group is too large.
il::Extent resolveGroupSize(const il::Program& program, const std::optional<il::Extent>& requested);

/// Fills in the slots, the samplers and the maths mode. `launch` shows which constant buffers have
/// been copied.
il::Specialization specialize(const Program& program, const Module::Bindings& bindings,
                              const devices::Launch& launch, const devices::DeviceInfo& device);

}  // namespace ilium::runtime
