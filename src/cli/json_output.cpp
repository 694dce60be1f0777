#include "cli/json_output.h"

#include <nlohmann/json.hpp>

#include "cli/slot_description.h"
#include "inspect/json.h"

namespace ilium::cli {
namespace {

using inspect::Json;
using inspect::orNull;

constexpr int kVersion = 1;

void print(const Json& fields) {
  Json document = {{"version", kVersion}};
  document.update(fields);
  // A file's name need not be UTF-8.
  fmt::print("{}\n", document.dump(2, ' ', false, Json::error_handler_t::replace));
}

/// JSON has no infinity or NaN, so those are strings.
Json numberOf(const std::string& text) {
  const Json number = Json::parse(text == "-0" ? "-0.0" : text, nullptr, false);
  return number.is_number() ? number : Json(text);
}

/// Flat.
Json valuesOf(const binding::Array& array) {
  Json values = Json::array();
  for (size_t at = 0; at < array.bytes(); at += array.scalar.bytes())
    values.push_back(numberOf(array.scalar.show(array.data + at)));
  return values;
}

Json comparisonOf(const capture::Output& output) {
  const auto& [words, results, approximate, undetermined, differing, first] = output.comparison;
  Json differences = Json::array();
  for (const auto& [word, expected, found] : first) {
    const auto [x, y, component] = output.placeOf(word);
    differences.push_back(
        {{"x", x}, {"y", y}, {"word", component}, {"found", found}, {"reference", expected}});
  }
  return {{"words", words},
          {"results_compared", results},
          {"approximate", approximate},
          {"undetermined", undetermined},
          {"different", differing},
          {"first", differences}};
}

Json expectationsOf(const RunReport& report) {
  Json all = Json::object();
  for (const Expectation& expectation : report.expectations) {
    Json first = Json::array();
    for (const auto& [index, found, expected] : expectation.first)
      first.push_back({{"index", expectation.placeOf(index)},
                       {"found", numberOf(found)},
                       {"expected", numberOf(expected)}});
    Json& entry = all[expectation.output->name];
    entry = {{"values", expectation.values.count()},
             {"different", expectation.different},
             {"first", first}};
    if (&expectation == report.unmet() && report.culprit)
      entry["thread"] = orNull(report.culprit->thread);
  }
  return all;
}

Json outputsOf(const RunReport& report) {
  Json outputs = Json::object();
  if (!report.inspection.findings.empty() || report.unmet() != nullptr) return outputs;
  for (const Output& output : report.outputs) {
    Json& entry = outputs[output.name];
    entry = {{"type", output.result.typeName()}, {"shape", output.result.shape()}};
    if (output.file) {
      entry["file"] = output.path;
    } else {
      entry["values"] = valuesOf(output.result.array);
    }
  }
  return outputs;
}

Json descriptionOf(const binding::Kernel& kernel) {
  const il::Program& program = *kernel.program;
  Json names = Json::object();
  for (const binding::Parameter& parameter : kernel.signature.parameters) {
    if (parameter.form == il::SlotForm::Internal) continue;
    Json& entry = names[parameter.name];
    entry = {{"description", describeSlot(program, parameter.slot)},
             {"read", parameter.slot.read},
             {"written", parameter.slot.written},
             {"type", parameter.describeType(kernel.signature.parameters)},
             {"footprint", parameter.describeFootprint()}};
    if (parameter.isConstant()) entry["words"] = parameter.wordTypes();
  }
  const il::KernelFacts facts = factsOf(program);
  Json fields = {{"kernel", program.fileName},
                 {"kind", program.kind == il::KernelKind::Pixel ? "pixel" : "compute"},
                 {"names", names},
                 {"group", orNull(program.declarations.groupSize)},
                 {"instructions", facts.instructions},
                 {"functions", program.functions.size()},
                 {"temporaries", facts.temporaries},
                 {"indexed_elements", facts.indexedElements},
                 {"lds_bytes", facts.ldsBytes},
                 {"doubles", facts.usesDoubles}};
  if (!kernel.arguments) return fields;
  fields["name"] = kernel.arguments->openCl->metadata().name;
  Json& arguments = fields["arguments"] = Json::array();
  for (const binding::Parameter& parameter : kernel.arguments->parameters) {
    if (parameter.form == il::SlotForm::Internal) continue;
    arguments.push_back({{"name", parameter.name},
                         {"type", parameter.describeType(kernel.arguments->parameters)},
                         {"read", parameter.slot.read},
                         {"written", parameter.slot.written}});
  }
  return fields;
}

}  // namespace

void printJson(std::span<const devices::Availability> survey,
               std::span<const std::string> selected) {
  Json list = Json::array();
  for (const auto& [name, device, reason] : survey) {
    Json& entry = list.emplace_back(Json{{"name", name}, {"available", device != nullptr}});
    if (device) {
      entry["description"] = device->info().description;
      entry["memory_bytes"] = device->info().memoryBytes;
    } else {
      entry["reason"] = reason;
    }
  }
  print({{"devices", list}, {"selected", selected}});
}

void printJson(std::span<const CheckedFile> files) {
  Json list = Json::array();
  for (const CheckedFile& file : files) {
    if (!file.failure.empty()) {
      list.push_back({{"file", file.path}, {"severity", "error"}, {"message", file.failure}});
    }
    for (const il::Diagnostic& diagnostic : file.diagnostics) {
      list.push_back(
          {{"file", file.path},
           {"line", diagnostic.location.line},
           {"column", diagnostic.location.column},
           {"severity", diagnostic.severity == il::Severity::Error ? "error" : "warning"},
           {"message", diagnostic.message}});
    }
  }
  print({{"diagnostics", list}});
}

void printJson(const binding::Kernel& kernel) { print(descriptionOf(kernel)); }

void printJson(std::span<const binding::ListedKernel> kernels) {
  Json list = Json::array();
  for (const auto& [name, kernel, failure] : kernels) {
    list.push_back(kernel ? descriptionOf(*kernel) : Json{{"error", failure}});
    list.back()["name"] = name;
  }
  print({{"kernels", list}});
}

void printJson(std::span<const ExtractedFile> files) {
  const auto textOrNull = [](const std::string& text) {
    return text.empty() ? Json() : Json(text);
  };
  Json list = Json::array();
  for (const auto& [path, offset, kind, problem] : files) {
    list.push_back({{"file", textOrNull(path)},
                    {"offset", offset},
                    {"kind", kind},
                    {"problem", textOrNull(problem)}});
  }
  print({{"files", list}});
}

void printJson(const RunReport& report) {
  const LaunchShape& shape = report.shape;
  Json fields = {{"kernel", report.options.kernel}, {"device", report.device}};
  if (shape.isGrid) {
    fields["grid"] = shape.size;
    fields["group"] = shape.group;
  } else {
    fields["domain"] = {shape.size[0], shape.size[1]};
    fields["origin"] = {shape.origin[0], shape.origin[1]};
  }
  fields["first_seconds"] = report.firstSeconds;
  if (const auto& timing = report.timing) {
    fields["timing"] = {{"runs", timing->runs},
                        {"median_seconds", timing->medianSeconds},
                        {"bytes", timing->bytes},
                        {"gigabytes_per_second", timing->gigabytesPerSecond()}};
  }
  if (report.options.check) fields.update(inspect::checkFieldsOf(report.inspection));
  if (report.options.trace)
    fields["trace"] = inspect::stepsOf(report.inspection.steps, report.text);
  if (report.culprit) fields["trace"] = inspect::stepsOf(report.culprit->trace.steps, report.text);
  if (!report.expectations.empty()) fields["expected"] = expectationsOf(report);
  if (report.profile) fields.update(inspect::fieldsOf(*report.profile));
  fields["outputs"] = outputsOf(report);
  print(fields);
}

void printJson(const devices::DeviceInfo& device, std::span<const ReplayedLaunch> launches) {
  Json list = Json::array();
  for (const ReplayedLaunch& launch : launches) {
    Json entry = {{"file", launch.path},
                  {"agrees", launch.verdict() == ReplayedLaunch::Verdict::Agrees},
                  {"verdict", launch.verdictName()}};
    if (launch.failure.empty()) {
      entry["captured_on"] = launch.capturedOn;
      entry["outputs"] = Json::object();
      for (const capture::Output& output : launch.replay.outputs) {
        entry["outputs"][output.name] = comparisonOf(output);
      }
      entry["findings"] = inspect::findingsOf(launch.replay.findings);
      if (launch.profile) entry.update(inspect::fieldsOf(*launch.profile));
    } else {
      entry["error"] = launch.failure;
    }
    list.push_back(entry);
  }
  print({{"device", device.name}, {"launches", list}});
}

void printJson(const compiler::cache::Store& store) {
  const auto [kernels, bytes] = store.usage();
  print({{"folder", store.folder().empty() ? Json() : Json(store.folder().string())},
         {"kernels", kernels},
         {"bytes", bytes},
         {"capacity", store.capacity()},
         {"unused", orNull(store.whyUnused())}});
}

}  // namespace ilium::cli
