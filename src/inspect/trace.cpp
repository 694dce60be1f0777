#include "inspect/trace.h"

#include <fmt/ranges.h>

#include <bit>
#include <cmath>

#include "il/opcodes.h"
#include "il/spelling.h"
#include "support/float_text.h"

namespace ilium::inspect {
namespace {

using devices::reference::TracedAccess;
using devices::reference::TracedWords;
using devices::reference::TraceStep;

std::string showWord(uint32_t bits, il::Type type) {
  const auto asFloat = std::bit_cast<float>(bits);
  const auto asInteger = static_cast<int32_t>(bits);
  // Untyped bits that would be a denormal or a NaN are far likelier to be an integer.
  const bool isUntyped = type == il::Type::Data || type == il::Type::None;
  if (type == il::Type::Float || (isUntyped && (std::isnormal(asFloat) || std::isinf(asFloat)))) {
    return floatText(asFloat);
  }
  const bool isSmall = asInteger > -(1 << 23) && asInteger < 1 << 23;
  return isSmall ? std::to_string(asInteger) : fmt::format("{:#010x}", bits);
}

/// Calls `visit` with the name and the value of each component, or of each pair of 64 bits.
template <typename Visit>
void forEachValue(const TracedWords& words, il::Type type, bool arePairs, const Visit& visit) {
  for (size_t k = 0; k < words.size(); ++k) {
    if (!words[k]) continue;
    if (!arePairs || k % 2 != 0 || !words[k + 1]) {
      visit(il::kComponentNames[k], showWord(*words[k], type));
      continue;
    }
    const uint64_t pair = uint64_t{*words[k + 1]} << 32 | *words[k];
    visit(k == 0 ? "xy" : "zw", type == il::Type::Double
                                    ? floatText(std::bit_cast<double>(pair))
                                    : std::to_string(static_cast<int64_t>(pair)));
    ++k;
  }
}

/// Empty for a source that uses no component.
std::string showOperand(const TraceStep& step, size_t source) {
  const il::Type type = il::infoOf(step.instruction->opcode).sources[source].type;
  std::string components;
  std::vector<std::string> values;
  forEachValue(step.operands[source].words, type,
               type == il::Type::Double || type == il::Type::Int64,
               [&](std::string_view name, std::string value) {
                 components += name;
                 values.push_back(std::move(value));
               });
  if (values.empty()) return {};
  const bool areEqual = std::ranges::count(values, values[0]) == std::ssize(values);
  std::string value = areEqual ? values[0] : fmt::format("({})", fmt::join(values, ", "));
  if (step.instruction->sources[source].reg.file == il::RegisterFile::Literal) return value;
  return fmt::format("{}{}={}", operandName(step, source),
                     components == "xyzw" ? "" : "." + components, value);
}

std::string showAccess(const TracedAccess& access) {
  const char* verb = !access.writes ? "reads" : access.reads ? "updates" : "writes";
  if (const auto& at = access.element)
    return fmt::format("{} ({}, {}) of {}", verb, (*at)[0], (*at)[1], access.memory);
  if (access.bytes == 1)
    return fmt::format("{} byte {} of {}", verb, access.firstByte, access.memory);
  return fmt::format("{} bytes {}-{} of {}", verb, access.firstByte,
                     access.firstByte + access.bytes - 1, access.memory);
}

}  // namespace

std::string_view instructionText(const il::Instruction& instruction, const il::SourceText& text) {
  constexpr size_t kShownColumns = 72;
  std::string_view shown = text.excerpt(instruction.location, kShownColumns);
  // It ends at a comment or, in a C file, with its line of the string.
  shown = shown.substr(0, shown.find_first_of(R"(;/\")"));
  return shown.substr(0, shown.find_last_not_of(' ') + 1);
}

std::string operandName(const TraceStep& step, size_t source) {
  const il::Register& reg = step.instruction->sources[source].reg;
  if (reg.file == il::RegisterFile::Literal) return "literal";
  const std::string name = il::registerName(reg.file, reg.number);
  const auto& index = step.operands[source].index;
  return index ? fmt::format("{}[{}]", name, *index) : name;
}

std::string showStep(const TraceStep& step, const il::SourceText& text) {
  const il::ResultInfo result = il::infoOf(step.instruction->opcode).result;
  std::string outcome;
  forEachValue(step.written, result.type, result.shape == il::Shape::Pair,
               [&](std::string_view name, const std::string& value) {
                 outcome += fmt::format("  {}={}", name, value);
               });
  if (step.taken) outcome += *step.taken ? "  taken" : "  not taken";

  const char* separator = "  <- ";
  for (size_t source = 0; source < step.instruction->sources.size(); ++source) {
    const std::string operand = showOperand(step, source);
    if (!operand.empty()) outcome += std::exchange(separator, ", ") + operand;
  }
  for (const TracedAccess& access : step.accesses) outcome += "; " + showAccess(access);
  return fmt::format("{:5}  {:{}}{}", step.instruction->location.line,
                     instructionText(*step.instruction, text), outcome.empty() ? 1 : 48, outcome);
}

}  // namespace ilium::inspect
