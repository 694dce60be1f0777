#include "cli/bindings.h"

#include <algorithm>

#include "cli/kernel_file.h"
#include "cli/named_values.h"
#include "cli/png_file.h"
#include "cli/terminal.h"
#include "cli/values.h"

namespace ilium::cli {

const binding::Wording kWording = {
    .domain = "--domain",
    .origin = "--origin",
    .grid = "--grid",
    .group = "--group",
    .sampler = "--sampler",
    .giveData = "add {0}=FILE",
    .giveConstants = "add {0}=1,2,3,4 or a file",
    .giveShape = "give it as in --shape {0}=640x480",
    .passBits = "state its type with --type {0}=TYPE to pass its bits",
    .stateNumber = "state its type, as in 2.5f, -7i, 7u or 0x1F, to pass its bits"};

namespace {

using binding::concerning;
using binding::Parameter;

/// Either may be empty: a slot with no source starts as zeros, and one with no file is printed.
struct Route {
  std::string source, destination;
};

Route routeOfWritten(const Parameter& parameter, const std::string& text) {
  const bool isRead = parameter.slot.read && parameter.form != SlotForm::Internal;
  // A colon may also be part of a file's name.
  for (size_t at = text.find(':'); at != std::string::npos; at = text.find(':', at + 1)) {
    const std::string before = text.substr(0, at);
    const bool isSource = fileKindOf(before) != FileKind::Unknown || pathExists(before) ||
                          (looksLikeValues(before) && (isRead || before.find(',') < at));
    if (before.empty() || isSource) return {before, text.substr(at + 1)};
  }
  if (isRead && !looksLikeValues(text) && !pathExists(text)) {
    fail(ErrorKind::InvalidArgument,
         "{1} does not exist. The kernel both reads and writes {0}, so give {0}=IN:OUT, or "
         "{0}=:OUT to start from zeros",
         parameter.name, text);
  }
  if (isRead) return {text, ""};
  std::error_code ignored;
  if (parameter.slot.kind != il::SlotKind::Output &&
      std::filesystem::is_regular_file(text, ignored)) {
    fail(ErrorKind::InvalidArgument,
         "{1} exists, and the kernel writes {0} without reading it. To replace the file, give "
         "{0}=:{1}; to start from it, give {0}={1}:OUT",
         parameter.name, text);
  }
  return {"", text};
}

Route routeOf(const Parameter& parameter, const std::optional<std::string>& data) {
  const bool isInternal = parameter.form == SlotForm::Internal;
  if (!data && parameter.slot.read && !isInternal) refuseUnbound(parameter, kWording);
  if (!parameter.slot.written && !isInternal) return {*data, ""};
  Route route = routeOfWritten(parameter, data.value_or(":-"));
  if (isInternal && !route.source.empty()) {
    fail(ErrorKind::InvalidArgument, "{0} always starts as zeros; give {0}=:OUT for its results",
         parameter.name);
  }
  if (route.destination == "-") route.destination.clear();
  return route;
}

void openDestination(Output& output, const Parameter& parameter, binding::Argument& argument,
                     const Bindings& earlier, const Path& kernel) {
  if (isSameFile(output.path, kernel)) {
    fail(ErrorKind::InvalidArgument, "that is the kernel's own file; choose another");
  }
  output.fileKind = requireFileKind(output.path, parameter, argument);
  argument.isPicture = output.fileKind == FileKind::Png;
  if (argument.isPicture && argument.type) requirePngType(*argument.type);
  output.file = std::make_unique<ReplacementFile>(output.path);
  for (const Output& other : earlier.outputs) {
    if (other.file && other.file->hasTargetOf(*output.file)) {
      fail(ErrorKind::InvalidArgument, "{} goes to the same file", other.name);
    }
  }
}

/// Reads each slot's source, and returns the style of the pictures among them.
PictureStyle loadSources(const binding::Signature& signature, std::span<const std::string> sources,
                         std::span<binding::Argument> arguments) {
  std::optional<PictureStyle> style;
  for (size_t position = 0; position < sources.size(); ++position) {
    const std::string& source = sources[position];
    if (source.empty()) continue;
    const Parameter& parameter = signature.parameters[position];
    binding::Argument& argument = arguments[position];
    argument.isPicture = false;
    bool opaque = false;
    concerning(parameter.name + "=" + source, [&] {
      if (fileKindOf(source) == FileKind::Unknown && looksLikeValues(source)) {
        argument.numbers = parseValues(source, argument.type);
      } else {
        opaque = loadFile(source, parameter, argument);
      }
    });
    if (parameter.isConstant()) continue;
    if (!style) style = {.opaque = opaque};
    if (!argument.isPicture) continue;
    style = {std::max(style->bits, argument.array->scalar.bits), style->opaque && opaque};
  }
  return style.value_or(PictureStyle{});
}

}  // namespace

const binding::Signature& signatureFor(const binding::Kernel& kernel, const RunOptions& options) {
  std::vector<std::string> names;
  names.reserve(options.bindings.size());
  for (const std::string& given : options.bindings)
    names.push_back(given.substr(0, given.find('=')));
  return kernel.signatureFor(names);
}

Bindings bindArguments(const runtime::Program& program, const binding::Signature& signature,
                       const RunOptions& options) {
  const NamedValues data(program, options.bindings, "", &signature);
  const NamedValues shapes(program, options.shapes, "--shape", &signature);
  const NamedValues types(program, options.types, "--type", &signature);

  // The whole command line is checked before any large file is read.
  Bindings bindings = {std::vector<binding::Argument>(signature.parameters.size())};
  std::vector<std::string> sources(signature.parameters.size());
  for (size_t position = 0; position < sources.size(); ++position) {
    const Parameter& parameter = signature.parameters[position];
    const il::Slot& slot = parameter.slot;
    const bool isInternal = parameter.form == SlotForm::Internal;
    const std::optional<std::string> given = data.find(parameter.name);
    const bool isUsed =
        isInternal ? given || slot.kind == il::SlotKind::AppendCounters : slot.read || slot.written;
    // An input that the kernel never reads may still lend its shape.
    if (!isUsed && !(given && slot.kind == il::SlotKind::Input)) {
      if (given) printWarning("the kernel does not use " + parameter.name);
      continue;
    }
    const Route route = routeOf(parameter, given);
    binding::Argument& argument = bindings.arguments[position];
    argument.isWanted = route.source.empty();
    sources[position] = route.source;
    if (const auto shape = shapes.find(parameter.name, argument.isWanted && !isInternal)) {
      const auto extent = parseExtent(*shape, "--shape", 2, 1);
      argument.size = {extent[0], extent[1]};
    }
    if (const auto text = types.find(parameter.name, argument.isWanted && !isInternal)) {
      const TypeOption type = parseType(*text);
      argument.type = type.scalar;
      argument.channels = type.channels;
    }
    if (!slot.written && !isInternal) continue;
    Output output = {position, parameter.name, route.destination};
    if (!output.path.empty()) {
      concerning(output.name + "=" + output.path, [&] {
        openDestination(output, parameter, argument, bindings, kernelPlace(options.kernel).path);
      });
    }
    bindings.outputs.push_back(std::move(output));
  }

  const PictureStyle style = loadSources(signature, sources, bindings.arguments);
  for (Output& output : bindings.outputs) {
    output.style = {style.bits, style.opaque && !bindings.arguments[output.position].channels};
  }
  return bindings;
}

void attachResults(const binding::Call& call, std::span<Output> outputs) {
  for (Output& output : outputs) {
    const binding::Operand& operand = call.operands()[output.position];
    output.result = {*operand.array, operand.layout};
    output.result.array.scalar = operand.becomes.value_or(operand.array->scalar);
    if (output.fileKind == FileKind::Png && operand.layout.channels == 2) {
      fail(ErrorKind::InvalidArgument, "{}={}: a PNG file has 1, 3 or 4 channels, not 2",
           output.name, output.path);
    }
  }
}

void saveOutput(const Output& output) {
  concerning(output.name + "=" + output.path,
             [&] { saveFile(output.result, output.fileKind, output.style, *output.file); });
}

}  // namespace ilium::cli
