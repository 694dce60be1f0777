#pragma once

#include <cstddef>
#include <span>

#include "codegen/argument_layout.h"
#include "devices/launch.h"
#include "ir/kernel.h"

namespace ilium::devices {

uint32_t argumentValue(const ir::Argument& argument, const Launch& launch);

/// Fills `block`, which has `layout.bytes` bytes.
void packArguments(const codegen::ArgumentLayout& layout, const Launch& launch,
                   std::span<std::byte> block);

}  // namespace ilium::devices
