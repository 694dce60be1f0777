// Extension 0x1008.
#include <bit>
#include <cstring>

#include "cal/rt/handles.h"
#include "cal/rt/procedures.h"

namespace ilium::cal {
namespace {

/// Indexed by CALsamplerParamWrapMode. The two half-border modes clamp to the edge.
constexpr il::Wrap kWraps[] = {il::Wrap::Repeat,        il::Wrap::MirroredRepeat,
                               il::Wrap::ClampToEdge,   il::Wrap::MirrorClampToEdge,
                               il::Wrap::ClampToEdge,   il::Wrap::MirrorClampToEdge,
                               il::Wrap::ClampToBorder, il::Wrap::MirrorClampToBorder};

/// AMD's driver takes an enum as the float that equals it, and its header suggests the integer.
/// No word is both, apart from 0.
CALuint enumIn(CALuint word) {
  if (word == std::bit_cast<CALuint>(-0.0F)) return 0;
  for (CALuint value = 1; value <= reserved_min2; ++value) {
    if (word == std::bit_cast<CALuint>(static_cast<float>(value))) return value;
  }
  return word;
}

bool isValid(CALuint parameter, CALuint value) {
  switch (parameter) {
    case CAL_SAMPLER_PARAM_FETCH4: return true;
    case CAL_SAMPLER_PARAM_MIN_FILTER: return value < reserved_min1 && value != reserved_min0;
    case CAL_SAMPLER_PARAM_MAG_FILTER:
      return value <= CAL_SAMPLER_MAG_LINEAR || value == CAL_SAMPLER_MAG_LINEAR_FOUR_SAMPLE;
    default: return value < std::size(kWraps);
  }
}

il::Sampler toSampler(const SamplerSettings& settings) {
  auto values = settings.values;
  for (CALuint& value : values) value = enumIn(value);
  return {
      .linear = values[CAL_SAMPLER_PARAM_MAG_FILTER] != CAL_SAMPLER_MAG_NEAREST,
      .fetch4 = values[CAL_SAMPLER_PARAM_FETCH4] != CAL_FALSE,
      .wrap = {kWraps[values[CAL_SAMPLER_PARAM_WRAP_S]], kWraps[values[CAL_SAMPLER_PARAM_WRAP_T]]},
      .border = settings.border};
}

std::shared_ptr<NameEntry> findSampler(CALcontext context, CALname name, CALuint parameter) {
  auto entry = find<NameEntry>(name, context);
  if (!entry->sampler) refuse(CAL_RESULT_BAD_HANDLE, "'{}' is not a sampler", entry->text);
  if (parameter >= CAL_SAMPLER_PARAM_LAST) {
    refuse(CAL_RESULT_INVALID_PARAMETER, "{} is not a CALsamplerParameter", parameter);
  }
  return entry;
}

}  // namespace

CALresult calCtxSetSamplerParams(CALcontext context, CALname name, CALuint parameter,
                                 CALvoid* value) {
  return call(__func__, {context, name, parameter, value}, [&] {
    const auto entry = findSampler(context, name, parameter);
    const std::lock_guard lock(entry->of->mutex);
    SamplerSettings& settings = entry->of->samplers[*entry->sampler];
    if (parameter == CAL_SAMPLER_PARAM_DEFAULT && value == nullptr) {
      settings = {};
    } else if (parameter == CAL_SAMPLER_PARAM_BORDER_COLOR) {
      std::memcpy(settings.border.data(), required(value, "value"), sizeof settings.border);
    } else {
      CALuint word = 0;
      std::memcpy(&word, required(value, "value"), sizeof word);
      if (!isValid(parameter, enumIn(word))) {
        refuse(CAL_RESULT_INVALID_PARAMETER,
               "sampler parameter {} cannot be the integer {}, nor the float {}", parameter, word,
               std::bit_cast<float>(word));
      }
      settings.values[parameter] = word;
    }
    entry->of->module.setSampler(*entry->sampler, toSampler(settings));
  });
}

CALresult calCtxGetSamplerParams(CALcontext context, CALname name, CALuint parameter,
                                 CALvoid* value) {
  return call(__func__, {context, name, parameter, value}, [&] {
    const auto entry = findSampler(context, name, parameter);
    const std::lock_guard lock(entry->of->mutex);
    const SamplerSettings& settings = entry->of->samplers[*entry->sampler];
    if (parameter == CAL_SAMPLER_PARAM_BORDER_COLOR) {
      std::memcpy(required(value, "value"), settings.border.data(), sizeof settings.border);
    } else {
      std::memcpy(required(value, "value"), &settings.values[parameter], sizeof(CALuint));
    }
  });
}

}  // namespace ilium::cal
