#include "capture/snapshot.h"

#include <algorithm>
#include <deque>
#include <set>

#include "runtime/dispatch.h"
#include "runtime/formats.h"

namespace ilium::capture {
namespace {

struct Mapped {
  Mapped(std::string name, runtime::Resource& resource)
      : name(std::move(name)), resource(resource), mapping(resource, runtime::MapAccess::Read) {}

  uintptr_t address() const { return reinterpret_cast<uintptr_t>(mapping.bytes().data()); }

  std::string name;
  const runtime::Resource& resource;
  runtime::Mapping mapping;
};

std::string nameOf(const il::Format& format) {
  const auto formats = runtime::calFormats();
  const auto found = std::ranges::find(formats, format, &runtime::NamedFormat::format);
  if (found == formats.end()) fail(ErrorKind::NotSupported, "a resource's format is not CAL's");
  return std::string(found->name);
}

uint64_t bytesOf(const runtime::Module::Bindings& bindings) {
  uint64_t bytes = 0;
  for (const auto& resource : std::set(bindings.resources.begin(), bindings.resources.end())) {
    if (resource) bytes += resource->bytes();
  }
  return bytes;
}

/// Resources overlap exactly where their mappings do.
void addInOrderOfAddress(const std::vector<const Mapped*>& sorted, Record& record) {
  uintptr_t start = 0;
  for (const Mapped* mapped : sorted) {
    if (record.buffers.empty() || mapped->address() >= start + record.buffers.back().size()) {
      start = mapped->address();
      record.buffers.emplace_back();
    }
    std::string& buffer = record.buffers.back();
    const size_t offset = mapped->address() - start;
    if (offset % devices::kBindingAlignment != 0) {
      fail(ErrorKind::NotSupported,
           "{} starts {} bytes into another resource, not a multiple of {}", mapped->name, offset,
           devices::kBindingAlignment);
    }
    const std::span<const char> bytes = mapped->mapping.as<const char>();
    const size_t known = std::min(buffer.size() - offset, bytes.size());
    buffer.append(bytes.data() + known, bytes.size() - known);
    const auto [width, height, format] = mapped->resource.shape();
    record.bindings.push_back(
        {mapped->name, nameOf(format), static_cast<uint32_t>(record.buffers.size() - 1),
         static_cast<uint32_t>(offset), width, height, mapped->resource.pitch()});
  }
}

}  // namespace

bool takeSnapshot(const runtime::Module& module, runtime::Device& device, uint64_t maxBytes,
                  Record& record) {
  const runtime::Module::Bindings bindings = runtime::resolveBindings(module, device);
  if (bytesOf(bindings) > maxBytes) return false;
  record.samplers = bindings.samplers;

  const std::vector<il::Slot>& slots = module.program().interface().slots;
  std::deque<Mapped> mapped;
  std::vector<const Mapped*> sorted;
  for (size_t slot = 0; slot < slots.size(); ++slot) {
    if (!bindings.resources[slot]) continue;
    sorted.push_back(&mapped.emplace_back(slots[slot].name(), *bindings.resources[slot]));
  }
  std::ranges::sort(sorted, {}, &Mapped::address);
  addInOrderOfAddress(sorted, record);
  return true;
}

}  // namespace ilium::capture
