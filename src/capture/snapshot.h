#pragma once

#include "capture/record.h"
#include "runtime/module.h"

namespace ilium::capture {

/// Adds the bindings to the record, with what they hold once queued work is done with them. Returns
/// false, and waits for nothing, if they have more than `maxBytes`.
bool takeSnapshot(const runtime::Module& module, runtime::Device& device, uint64_t maxBytes,
                  Record& record);

}  // namespace ilium::capture
