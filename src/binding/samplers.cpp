#include "binding/samplers.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace ilium::binding {
namespace {

/// In the order of il::Wrap.
constexpr std::string_view kWraps[] = {"clamp",        "repeat", "mirror",
                                       "mirror-clamp", "border", "mirror-border"};

il::Sampler parseSampler(std::string_view words) {
  il::Sampler sampler;
  unsigned wraps = 0;
  for (const std::string_view word : split(words, ",")) {
    const auto* wrap = std::ranges::find(kWraps, word);
    if (word == "point" || word == "linear" || word == "fetch4") {
      sampler.linear = word == "linear";
      sampler.fetch4 = word == "fetch4";
    } else if (wrap != std::end(kWraps) && wraps < 2) {
      std::fill(&sampler.wrap[wraps++], sampler.wrap.end(), static_cast<il::Wrap>(wrap - kWraps));
    } else {
      fail(ErrorKind::InvalidArgument,
           "a sampler cannot use '{}'; it takes point, linear or fetch4, and up to two of clamp, "
           "repeat, mirror, mirror-clamp, border and mirror-border",
           word);
    }
  }
  return sampler;
}

}  // namespace

uint32_t setSampler(std::optional<uint32_t> number, std::string_view words, uint32_t inUse,
                    Samplers& samplers) {
  const il::Sampler sampler = parseSampler(words);
  const bool choosesEdges = std::ranges::any_of(split(words, ","), [](std::string_view word) {
    return std::ranges::count(kWraps, word) > 0;
  });
  if (!number) {
    samplers.fill(sampler);
    return choosesEdges ? inUse : 0;
  }
  if (*number >= il::kSamplers || (inUse >> *number & 1) == 0) {
    fail(ErrorKind::InvalidArgument, "the kernel does not use sampler {}", *number);
  }
  samplers[*number] = sampler;
  return choosesEdges ? 1U << *number : 0;
}

}  // namespace ilium::binding
