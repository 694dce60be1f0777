#include "cli/translation_options.h"

#include <algorithm>

#include "cli/element_type.h"
#include "cli/launch_shape.h"
#include "cli/named_values.h"
#include "cli/slot_description.h"
#include "cli/values.h"
#include "runtime/specialization.h"

namespace ilium::cli {
namespace {

/// In the order of il::Wrap.
constexpr std::string_view kWraps[] = {"clamp",        "repeat", "mirror",
                                       "mirror-clamp", "border", "mirror-border"};

/// The first way of wrapping is for both axes, and a second for y.
il::Sampler parseSampler(std::string_view words) {
  il::Sampler sampler;
  unsigned wraps = 0;
  for (size_t start = 0; start <= words.size();) {
    const size_t end = std::min(words.find(',', start), words.size());
    const std::string_view word = words.substr(start, end - start);
    start = end + 1;
    const auto* wrap = std::ranges::find(kWraps, word);
    if (word == "point" || word == "linear" || word == "fetch4") {
      sampler.linear = word == "linear";
      sampler.fetch4 = word == "fetch4";
    } else if (wrap != std::end(kWraps) && wraps < 2) {
      std::fill(&sampler.wrap[wraps++], sampler.wrap.end(), static_cast<il::Wrap>(wrap - kWraps));
    } else {
      fail(ErrorKind::InvalidArgument,
           "--sampler cannot use '{}'; it takes point, linear or fetch4, and up to two of clamp, "
           "repeat, mirror, mirror-clamp, border and mirror-border",
           word);
    }
  }
  return sampler;
}

void applySampler(std::string_view option, uint32_t inUse, il::Specialization& specialization) {
  const size_t equals = option.find('=');
  const il::Sampler sampler = parseSampler(option.substr(equals + 1));
  if (equals == std::string_view::npos) return specialization.samplers.fill(sampler);
  const uint32_t number = parseExtent(option.substr(0, equals), "--sampler", 1, 0)[0];
  if (number >= il::kSamplers || (inUse >> number & 1) == 0) {
    fail(ErrorKind::InvalidArgument, "the kernel does not use sampler {}", number);
  }
  specialization.samplers[number] = sampler;
}

il::Extent groupSizeFrom(const TranslateOptions& options, const il::Program& program) {
  if (program.kind == il::KernelKind::Pixel) {
    if (!options.group) return {1, 1, 1};
    fail(ErrorKind::InvalidArgument, "{} is a pixel kernel, which takes no --group",
         program.fileName);
  }
  const LaunchShape shape(program, {.group = options.group});
  return runtime::resolveGroupSize(program, shape.group());
}

std::string describeOwned(il::SlotKind kind) {
  const std::string_view life = "that start as zeros and last between launches";
  if (kind == il::SlotKind::SharedRegisters) {
    return fmt::format("one or more banks of {} bytes {}", il::kSharedBankBytes, life);
  }
  return fmt::format("{} bytes {}",
                     kind == il::SlotKind::Gds ? il::kGdsBytes : il::kAppendCounters * 4, life);
}

}  // namespace

Assumptions assumptionsFrom(const TranslateOptions& options, const runtime::Program& program) {
  Assumptions assumptions;
  il::Specialization& specialization = assumptions.specialization;
  specialization.math = program.math();
  specialization.groupSize = groupSizeFrom(options, program.parsed());
  for (const std::string& sampler : options.samplers) {
    applySampler(sampler, program.interface().samplers, specialization);
  }

  const NamedValues types(program, options.types, "--type");
  for (const il::Slot& slot : program.interface().slots) {
    il::SlotState& state = specialization.slots.emplace_back();
    std::string& description = assumptions.descriptions.emplace_back();
    const SlotForm form = formOf(program.parsed(), slot);
    if (form == SlotForm::Internal) {
      description = describeOwned(slot.kind);
      continue;
    }
    const TypeOption given =
        parseType(types.find(slot, form != SlotForm::Memory).value_or("float32x4"));
    const ElementType type{given.scalar, given.channels.value_or(1)};
    state.large = options.large;
    state.aliased = options.aliased && slot.kind != il::SlotKind::Constant;
    if (form == SlotForm::Memory) {
      state.wholeElements = type.bytes() % 16 == 0;
      description = describeSlot(program.parsed(), slot) +
                    (state.wholeElements ? "; a multiple of 16 bytes" : "");
    } else {
      state.format = type.format();
      description = fmt::format("{} of {}", describeSlot(program.parsed(), slot), type.name());
    }
  }
  return assumptions;
}

}  // namespace ilium::cli
