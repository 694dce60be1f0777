#include "cli/bindings.h"

#include <algorithm>

#include "cli/named_values.h"
#include "cli/png_file.h"
#include "cli/terminal.h"
#include "cli/values.h"

namespace ilium::cli {
namespace {

using il::SlotKind;

/// Puts the argument at fault in front of an error's message.
template <typename Work>
auto concerning(std::string_view name, std::string_view data, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Internal) throw;
    fail(error.kind(), "{}{}{}: {}", name, data.empty() ? "" : "=", data, error.what());
  }
}

/// Either may be empty: a slot with no source starts as zeros, and one with no file is printed.
struct Route {
  std::string source, destination;
};

Route routeOf(const il::Slot& slot, const std::optional<std::string>& data) {
  if (!data && slot.read) {
    fail(ErrorKind::InvalidArgument, "the kernel reads {0}, which is not bound; add {0}={1}",
         slot.name(), slot.kind == SlotKind::Constant ? "1,2,3,4 or a file" : "FILE");
  }
  if (!slot.written) return {*data, ""};

  const std::string text = data.value_or("-");
  Route route = slot.read ? Route{text, ""} : Route{"", text};
  // A colon may also be part of a file's name.
  for (size_t at = text.find(':'); at != std::string::npos; at = text.find(':', at + 1)) {
    const std::string before = text.substr(0, at);
    const bool isSource = fileKindOf(before) != FileKind::Unknown || pathExists(before) ||
                          (looksLikeValues(before) && (slot.read || before.find(',') < at));
    if (!before.empty() && !isSource) continue;
    route = {before, text.substr(at + 1)};
    break;
  }
  if (route.source == text && !looksLikeValues(text) && !pathExists(text)) {
    fail(ErrorKind::InvalidArgument,
         "{1} does not exist. The kernel both reads and writes {0}, so give {0}=IN:OUT, or "
         "{0}=:OUT to start from zeros",
         slot.name(), text);
  }
  if (route.destination == "-") route.destination.clear();
  return route;
}

ElementType outputType(const Binding& binding, const ArrayRequest& request, const Layout* model,
                       bool modelIsPng) {
  const bool toPng = binding.fileKind == FileKind::Png;
  const bool scalarsSuit =
      request.form == SlotForm::Memory && binding.slot.kind != SlotKind::Global;
  ElementType type = model != nullptr ? model->type : ElementType{{}, scalarsSuit ? 1U : 4U};
  // An image's samples reach a kernel as floats, which is how it will write them.
  if (modelIsPng && !toPng && type.scalar.encoding == il::Encoding::Unorm) type.scalar = {};
  const bool suitsPng = type.scalar.bits <= 16 && type.scalar.encoding != il::Encoding::Float;
  if (toPng && !suitsPng) type.scalar = {il::Encoding::Unorm, 8};
  if (toPng && type.channels == 2) type.channels = 4;
  if (request.type) {
    type.scalar = request.type->scalar;
    type.channels =
        request.type->channels.value_or(std::min(type.channels, 16 / type.scalar.bytes()));
  }
  return type;
}

/// Follows `model`, the first input, wherever the user has said nothing.
Layout outputLayout(const Binding& binding, const ArrayRequest& request, const Layout* model,
                    bool modelIsPng, std::optional<Size> threads) {
  Layout layout = {.type = outputType(binding, request, model, modelIsPng)};
  if (binding.fileKind == FileKind::Png) {
    const bool channelsGiven = request.type && request.type->channels;
    layout.opaque = channelsGiven ? layout.type.channels == 3 : model != nullptr && model->opaque;
    if (layout.type.channels == 3) layout.type.channels = 4;
  }
  if (!request.size && model == nullptr && !threads) {
    fail(ErrorKind::InvalidArgument,
         "there is no input to take its size from; give it as in --shape {}=640x480", request.name);
  }
  layout.size = request.size ? *request.size : (model != nullptr ? model->size : *threads);
  if (!request.size && threads && binding.slot.kind == SlotKind::Output) {
    layout.size = {std::max(layout.size.width, threads->width),
                   std::max(layout.size.height, threads->height)};
  }

  if (model != nullptr && model->size == layout.size &&
      model->type.channels == layout.type.channels) {
    layout.npyShape = model->npyShape;
  } else if (request.form != SlotForm::Image && layout.size.height == 1) {
    layout.npyShape = {layout.size.width};
    if (layout.type.channels > 1) layout.npyShape->push_back(layout.type.channels);
  }
  return layout;
}

void openDestination(Binding& binding, const ArrayRequest& request,
                     std::span<const Binding> earlier) {
  binding.fileKind = requireFileKind(binding.path, request);
  binding.file = std::make_unique<ReplacementFile>(binding.path);
  for (const Binding& other : earlier) {
    if (other.file && other.file->target() == binding.file->target()) {
      fail(ErrorKind::InvalidArgument, "{} goes to the same file", other.slot.name());
    }
  }
}

}  // namespace

std::vector<Binding> bindArrays(const runtime::Program& program, const runtime::Device& device,
                                const RunOptions& options, std::optional<Size> threads) {
  const NamedValues data(program, options.bindings, "");
  const NamedValues shapes(program, options.shapes, "--shape");
  const NamedValues types(program, options.types, "--type");
  const KernelFacts facts = factsOf(program.parsed());

  // The whole command line is checked before any large file is read.
  std::vector<Binding> bindings;
  std::vector<ArrayRequest> requests;
  std::vector<std::string> sources;
  for (const il::Slot& slot : program.interface().slots) {
    const SlotForm form = formOf(program.parsed(), slot);
    // An input that the kernel never reads may still lend its shape.
    const bool needed =
        slot.read || slot.written || (slot.kind == SlotKind::Input && data.find(slot));
    if (!needed && data.find(slot)) printWarning("the kernel does not use " + slot.name());
    if (form == SlotForm::Internal || !needed) continue;
    const Route route = routeOf(slot, data.find(slot));
    ArrayRequest request = {device, facts, slot.name(), form, slot.kind == SlotKind::Constant};
    request.isWritten = slot.written;
    if (const auto shape = shapes.find(slot, route.source.empty())) {
      const auto extent = parseExtent(*shape, "--shape", 2, 1);
      request.size = {extent[0], extent[1]};
    }
    if (const auto type = types.find(slot, route.source.empty())) request.type = parseType(*type);

    Binding binding = {.slot = slot, .path = route.destination};
    if (!binding.path.empty()) {
      concerning(request.name, binding.path, [&] { openDestination(binding, request, bindings); });
    }
    bindings.push_back(std::move(binding));
    requests.push_back(std::move(request));
    sources.push_back(route.source);
  }

  const Layout* model = nullptr;
  bool modelIsPng = false;
  for (size_t i = 0; i < bindings.size(); ++i) {
    if (sources[i].empty()) continue;
    bindings[i].array = concerning(requests[i].name, sources[i],
                                   [&] { return loadArray(sources[i], requests[i]); });
    if (model != nullptr || requests[i].isConstantBuffer) continue;
    model = &bindings[i].array.layout;
    modelIsPng = fileKindOf(sources[i]) == FileKind::Png;
  }

  for (size_t i = 0; i < bindings.size(); ++i) {
    Binding& binding = bindings[i];
    concerning(requests[i].name, binding.path, [&] {
      if (!binding.array.resource) {
        const Layout layout = outputLayout(binding, requests[i], model, modelIsPng, threads);
        binding.array = allocateArray(layout, requests[i]);
      }
      if (binding.fileKind == FileKind::Png) requirePngType(binding.array.layout.type);
    });
  }
  return bindings;
}

}  // namespace ilium::cli
