#include "cli/inspector.h"

#include <bit>
#include <cmath>

#include "cli/values.h"
#include "il/opcodes.h"

namespace ilium::cli {
namespace {

namespace reference = devices::reference;

constexpr size_t kShownColumns = 72;

/// Always recognisable as a float.
template <typename Float>
std::string showFloat(Float value) {
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string showWord(uint32_t bits, il::Type type) {
  const auto asFloat = std::bit_cast<float>(bits);
  const auto asInteger = static_cast<int32_t>(bits);
  // Untyped bits that would be a denormal or a NaN are far likelier to be an integer.
  const bool isUntyped = type == il::Type::Data || type == il::Type::None;
  if (type == il::Type::Float || (isUntyped && (std::isnormal(asFloat) || std::isinf(asFloat)))) {
    return showFloat(asFloat);
  }
  const bool isSmall = asInteger > -(1 << 23) && asInteger < 1 << 23;
  return isSmall ? std::to_string(asInteger) : fmt::format("{:#010x}", bits);
}

std::string showWritten(const reference::TraceStep& step) {
  const il::ResultInfo result = il::infoOf(step.instruction->opcode).result;
  const auto& components = step.written;
  std::string text;
  for (size_t component = 0; component < components.size(); ++component) {
    if (!components[component]) continue;
    if (result.shape != il::Shape::Pair || component % 2 != 0 || !components[component + 1]) {
      text +=
          fmt::format("  {}={}", "xyzw"[component], showWord(*components[component], result.type));
      continue;
    }
    const uint64_t pair = uint64_t{*components[component + 1]} << 32 | *components[component];
    text +=
        fmt::format("  {}={}", component == 0 ? "xy" : "zw",
                    result.type == il::Type::Double ? showFloat(std::bit_cast<double>(pair))
                                                    : std::to_string(static_cast<int64_t>(pair)));
    ++component;
  }
  return text;
}

}  // namespace

Inspector::Inspector(const RunOptions& options, std::string_view kernelText)
    : options_(options), text_(options.trace ? kernelText : "") {
  if (options.trace) tracedThread_ = parseExtent(*options.trace, "--trace", 3, 0);
}

std::shared_ptr<runtime::Device> Inspector::openDevice() {
  reference::Options watching;
  if (options_.check) {
    watching.onFinding = [this](const reference::Finding& finding) {
      findings_.push_back(finding);
      if (!options_.json) fmt::print(stderr, "{}\n", finding.message);
    };
  }
  if (tracedThread_) {
    watching.tracedThread = *tracedThread_;
    watching.onTrace = [this](const reference::TraceStep& step) { onStep(step); };
  }
  return runtime::Device::open(devices::makeReferenceDevice(std::move(watching)));
}

void Inspector::onStep(const reference::TraceStep& step) {
  const il::Location at = step.instruction->location;
  if (at.line == 0) return;  // One of the tests that keep a kernel within its data.
  std::string_view text = text_.excerpt(at, kShownColumns);
  text = text.substr(0, text.find(';'));
  text = text.substr(0, text.find_last_not_of(' ') + 1);
  if (options_.json) {
    steps_.push_back({at.line, std::string(text), step.written});
    return;
  }
  const std::string written = showWritten(step);
  fmt::print("{:5}  {:{}}{}\n", at.line, text, written.empty() ? 1 : 48, written);
}

}  // namespace ilium::cli
