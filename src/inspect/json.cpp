#include "inspect/json.h"

#include <nlohmann/json.hpp>

#include "inspect/trace.h"

namespace ilium::inspect {
namespace {

Json bitsOf(const reference::TracedWords& words) {
  Json bits = Json::array();
  for (const std::optional<uint32_t>& word : words) bits.push_back(orNull(word));
  return bits;
}

Json stepOf(const reference::TraceStep& step, const il::SourceText& text) {
  Json operands = Json::array(), accesses = Json::array();
  for (size_t source = 0; source < step.instruction->sources.size(); ++source)
    operands.push_back(
        {{"register", operandName(step, source)}, {"bits", bitsOf(step.operands[source].words)}});
  for (const auto& [memory, reads, writes, firstByte, bytes, element] : step.accesses) {
    Json& entry =
        accesses.emplace_back(Json{{"memory", memory}, {"reads", reads}, {"writes", writes}});
    entry.update(element ? Json{{"element", *element}}
                         : Json{{"byte", firstByte}, {"bytes", bytes}});
  }
  return {{"line", step.instruction->location.line},
          {"instruction", instructionText(*step.instruction, text)},
          {"bits", bitsOf(step.written)},
          {"operands", operands},
          {"accesses", accesses},
          {"taken", orNull(step.taken)}};
}

Json lineOf(const LineProfile& line, const Profile& profile) {
  return {{"line", line.line},
          {"text", line.line <= profile.text.size() ? profile.text[line.line - 1] : ""},
          {"executions", line.executions},
          {"active", orNull(line.active())},
          {"active_is_estimate", line.isEstimate},
          {"bytes", line.bytes},
          {"operations", line.operations},
          {"access", line.access ? Json(nameOf(*line.access)) : Json()},
          {"time_share", orNull(line.timeShare)},
          {"cost_share", line.costShare},
          {"cause", line.cause.empty() ? Json() : Json(line.cause)}};
}

/// A file's name need not be UTF-8.
std::string dumped(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

Json findingsOf(std::span<const reference::Finding> findings) {
  Json list = Json::array();
  for (const auto& [kind, location, thread, message] : findings) {
    list.push_back({{"kind", nameOf(kind)},
                    {"line", location.line},
                    {"column", location.column},
                    {"thread", thread},
                    {"message", message}});
  }
  return list;
}

Json checkFieldsOf(const Inspection& inspection) {
  const reference::Coverage& coverage = inspection.coverage;
  return {{"findings", findingsOf(inspection.findings)},
          {"accepted", findingsOf(inspection.accepted)},
          {"coverage",
           {{"complete", coverage.isComplete()},
            {"threads", coverage.threads},
            {"threads_checked", coverage.threadsRun},
            {"first", coverage.hasFirst},
            {"last", coverage.hasLast}}}};
}

Json stepsOf(std::span<const reference::TraceStep> steps, const il::SourceText& text) {
  Json list = Json::array();
  for (const reference::TraceStep& step : steps) list.push_back(stepOf(step, text));
  return list;
}

Json fieldsOf(const Profile& profile) {
  Json lines = Json::array(), costliest = Json::array();
  for (const LineProfile& line : profile.lines) lines.push_back(lineOf(line, profile));
  for (const size_t position : profile.costliest) costliest.push_back(profile.lines[position].line);
  const auto& limits = profile.limits;
  return {{"profile", lines},
          {"profile_summary",
           {{"device", profile.device},
            {"threads", profile.threads},
            {"seconds", profile.seconds},
            {"profiling_seconds", profile.profilingSeconds},
            {"time_samples", profile.samples},
            {"array_bytes", profile.arrayBytes},
            {"requested_bytes", profile.requestedBytes},
            {"arithmetic", nameOf(profile.arithmetic)},
            {"operations", profile.operations()},
            {"gigabytes_per_second", profile.bytesPerSecond() / 1e9},
            {"operations_per_second", profile.operationsPerSecond()},
            {"limit_gigabytes_per_second", limits ? Json(limits->bytesPerSecond / 1e9) : Json()},
            {"limit_operations_per_second", limits ? Json(limits->operationsPerSecond) : Json()},
            {"costliest", costliest}}}};
}

std::string findingsAsJson(const Inspection& inspection) {
  return dumped(findingsOf(inspection.findings));
}

std::string stepsAsJson(const Inspection& inspection, const il::SourceText& text) {
  return dumped(stepsOf(inspection.steps, text));
}

std::string profileAsJson(const Profile& profile) { return dumped(fieldsOf(profile)); }

}  // namespace ilium::inspect
