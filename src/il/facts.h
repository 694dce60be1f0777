// What a front end needs to know of a kernel to fit a user's arrays to it.
#pragma once

#include "il/interface.h"

namespace ilium::il {

struct KernelFacts {
  size_t instructions = 0;  ///< With macros expanded, and each function counted once.
  size_t temporaries = 0;
  size_t indexedElements = 0;
  size_t ldsBytes = 0;  ///< For a group.
  bool usesDoubles = false;
  bool uses64BitIntegers = false;
};

KernelFacts factsOf(const Program& program);

/// The LDS that `dcl_lds_size_per_thread` gives a group. Where all sharing is absolute, its
/// wavefronts have one block between them.
uint32_t threadLdsBytes(const Program& program, uint32_t groupThreads);

/// How a kernel addresses a slot.
enum class SlotForm {
  Image,     ///< Elements of the bound format, by x and y
  Row,       ///< The same, by x alone
  Memory,    ///< Bytes, whatever the format
  Internal,  ///< The device supplies it.
};

SlotForm formOf(const Program& program, const Slot& slot);

/// For a UAV or an SRV.
const BufferDeclaration& bufferOf(const Program& program, const Slot& slot);

}  // namespace ilium::il
