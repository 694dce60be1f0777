#pragma once

#include "il/program.h"
#include "lower/context.h"

namespace ilium::lower {

/// One component of a register that tells a thread where it is: v#, vAbsTid and their like.
Value readThreadId(Context& context, il::RegisterFile file, uint32_t number, unsigned component);

}  // namespace ilium::lower
