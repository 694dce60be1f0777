#include "runtime/specialization.h"

#include <algorithm>
#include <bit>

#include "il/limits.h"
#include "support/simd.h"

namespace ilium::runtime {
namespace {

using il::SlotKind;

uint64_t threadsIn(const il::Extent& size) {
  return std::min<uint64_t>(uint64_t{size[0]} * size[1], UINT32_MAX) * size[2];
}

/// Channels of 32 bits pass unchanged, so their encoding only decides what a missing w reads as.
il::Format canonical(il::Format format, bool read) {
  if (format.bits[0] != 32) return format;
  const bool integer =
      format.encoding == il::Encoding::Uint || format.encoding == il::Encoding::Sint;
  format.encoding =
      integer && read && format.channels < 4 ? il::Encoding::Uint : il::Encoding::Float;
  return format;
}

il::Sampler canonical(il::Sampler sampler) {
  const auto hasBorder = [](il::Wrap wrap) {
    return wrap == il::Wrap::ClampToBorder || wrap == il::Wrap::MirrorClampToBorder;
  };
  if (std::ranges::none_of(sampler.wrap, hasBorder)) sampler.border = {};
  return sampler;
}

/// Only a tall domain gets a variant of its own, so that a pyramid of squares needs none.
uint32_t narrowWidthOf(const Program& program, const devices::Launch& launch, unsigned lanes) {
  constexpr uint32_t kLongestVector = 4;  // In the hardware's.
  constexpr uint32_t kMinRows = 32;
  const uint32_t width = launch.size[0];
  if (width >= kLongestVector * lanes || launch.size[1] < std::max(kMinRows, 2 * width)) return 0;
  // A vector that spans rows must gather its inputs, which costs a loop more than a short vector
  // does.
  const uint32_t leastWidth =
      program.maySweepInput() ? std::max(lanes / 2, kShortestVector) : lanes;
  return width < leastWidth ? std::min(width, 2U) : std::bit_floor(width);
}

void markAliases(const il::Interface& interface, const Module::Bindings& bindings,
                 const devices::Launch& launch, il::Specialization& specialization) {
  const auto inMemory = [&](size_t slot) {
    return bindings.resources[slot] && launch.bindings[slot].hostCopy.empty();
  };
  for (size_t writer = 0; writer < interface.slots.size(); ++writer) {
    if (!interface.slots[writer].written) continue;
    for (size_t other = 0; other < interface.slots.size(); ++other) {
      if (other != writer && inMemory(other) &&
          bindings.resources[writer]->overlaps(*bindings.resources[other])) {
        specialization.slots[writer].aliased = specialization.slots[other].aliased = true;
      }
    }
  }
}

}  // namespace

il::Extent resolveGroupSize(const il::Program& program,
                            const std::optional<il::Extent>& requested) {
  const auto& declared = program.declarations.groupSize;
  if (!declared && !requested) {
    fail(ErrorKind::InvalidArgument, "the kernel declares no group size, so the launch must");
  }
  const il::Extent size = requested ? *requested : *declared;
  if (declared) {
    if (threadsIn(size) == threadsIn(*declared)) return *declared;
    fail(ErrorKind::InvalidArgument,
         "the launch asks for groups of {} x {} x {}, but the kernel declares {} x {} x {}",
         size[0], size[1], size[2], (*declared)[0], (*declared)[1], (*declared)[2]);
  }
  const uint32_t limit = program.declarations.maxGroupThreads.value_or(il::kMaxGroupThreads);
  if (threadsIn(size) == 0 || threadsIn(size) > limit) {
    fail(ErrorKind::InvalidArgument,
         "the launch asks for groups of {} x {} x {}, but this kernel takes 1 to {} threads",
         size[0], size[1], size[2], limit);
  }
  return size;
}

il::Specialization specialize(const Program& program, const Module::Bindings& bindings,
                              const devices::Launch& launch, const devices::DeviceInfo& device) {
  constexpr uint64_t kLargeBytes = uint64_t{1} << 31;
  const il::Interface& interface = program.interface();
  il::Specialization specialization;
  specialization.math = program.math();
  if (program.parsed().kind == il::KernelKind::Pixel)
    specialization.narrowWidth = narrowWidthOf(program, launch, device.lanes);
  specialization.slots.resize(interface.slots.size());
  for (size_t index = 0; index < interface.slots.size(); ++index) {
    if (!bindings.resources[index]) continue;
    const il::Slot& slot = interface.slots[index];
    const devices::Binding& binding = launch.bindings[index];
    il::SlotState& state = specialization.slots[index];
    if (program.isFormatted(slot)) {
      state.format = canonical(bindings.resources[index]->shape().format, slot.read);
    } else {
      state.wholeElements = binding.bytes % 16 == 0;
    }
    state.large = binding.bytes >= kLargeBytes;
    state.hostCopy = device.discrete && !binding.hostCopy.empty();
  }
  markAliases(interface, bindings, launch, specialization);
  for (unsigned sampler = 0; sampler < il::kSamplers; ++sampler) {
    if ((interface.samplers >> sampler & 1) != 0) {
      specialization.samplers[sampler] = canonical(bindings.samplers[sampler]);
    }
  }
  return specialization;
}

}  // namespace ilium::runtime
