// The Radeon that a device reports itself as.
#pragma once

#include <CAL/cal.h>

#include "runtime/device.h"

namespace ilium::cal {

/// ILIUM_TARGET, as a CALtarget. Throws, listing the names, if it names no card.
CALuint targetSetting();

CALdeviceinfo deviceInfo(CALuint target);

/// These two fill as much of the caller's struct as its `struct_size` covers.
void fillAttributes(CALdeviceattribs* attributes, const runtime::Device& device, CALuint target);
void fillStatus(CALdevicestatus* status, const runtime::Device& device);

/// CALfuncInfo has no size field, so the age of a client's headers is told from the size that it
/// gives for CALdeviceattribs. The answer lasts as long as the process.
void noteAttributesSize(CALuint size);
bool hasHeadersOf2009();

}  // namespace ilium::cal
