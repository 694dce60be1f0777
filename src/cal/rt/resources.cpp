// Resources, mappings and mems.
#include "cal/rt/handles.h"
#include "cal/rt/procedures.h"
#include "runtime/formats.h"

using namespace ilium;
using namespace ilium::cal;
using runtime::Resource;

namespace {

/// From AMD's private header.
constexpr CALuint kMapForReading = 1;

/// What the client asked for.
struct Request {
  CALuint width, height, format, flags;

  runtime::Shape shape() const {
    if (format >= runtime::calFormats().size()) {
      refuse(CAL_RESULT_INVALID_PARAMETER, "{} is not a CALformat", format);
    }
    if (height == 1 && width > runtime::kMaxResourceExtent &&
        (flags & CAL_RESALLOC_GLOBAL_BUFFER) == 0) {
      fail(ErrorKind::NotSupported,
           "a width of {} is too large; the limit is {}, except for a single row with "
           "CAL_RESALLOC_GLOBAL_BUFFER",
           width, runtime::kMaxResourceExtent);
    }
    return {width, height, runtime::calFormats()[format].format};
  }

  CALresource add(std::shared_ptr<Resource> resource, CALdevice device, bool wraps = false) const {
    auto entry = std::make_shared<ResourceEntry>();
    entry->ownsUserMemory = wraps;
    entry->resource = std::move(resource);
    entry->format = format;
    return cal::add(std::move(entry), device);
  }
};

void allocateLocal(CALresource* resource, CALdevice device, const Request& request) {
  CALresource& result = output(resource, "resource");
  const auto owner = find<DeviceEntry>(device);
  result = request.add(Resource::local(*owner->device, request.shape()), device);
}

/// The pitch is the width, because programs assume so, with one exception. A Radeon padded rows to
/// 64 elements, and its uncached memory was filled in whole cache lines. So a program that adds a
/// border to a round width may write to the end of that line, and the row must have room for it.
uint32_t remotePitch(const runtime::Shape& shape, CALuint flags) {
  constexpr uint32_t kRadeonPitchStep = 64;
  constexpr uint32_t kCacheLineBytes = 64;
  constexpr uint32_t kMaxBorder = 2;
  const uint32_t lineElements = kCacheLineBytes / shape.format.bytes();
  const uint32_t border = shape.width % kRadeonPitchStep;
  const bool hasBorder = shape.width > kRadeonPitchStep && border > 0 && border <= kMaxBorder;
  const bool fits = shape.width < runtime::kMaxResourceExtent;
  return flags == 0 && shape.height > 1 && hasBorder && fits ? shape.width - border + lineElements
                                                             : shape.width;
}

void allocateRemote(CALresource* resource, const CALdevice* devices, CALuint count,
                    const Request& request) {
  CALresource& result = output(resource, "resource");
  if (count == 0) refuse(CAL_RESULT_INVALID_PARAMETER, "the count of devices is 0");
  std::vector<std::shared_ptr<runtime::Device>> users;
  for (const CALdevice device : std::span(required(devices, "devices"), count)) {
    users.push_back(find<DeviceEntry>(device)->device);
  }
  const runtime::Shape shape = request.shape();
  const uint32_t pitch = remotePitch(shape, request.flags);
  const auto padded = Resource::remote(users, {pitch, shape.height, shape.format});
  // One that several devices share outlasts the closing of any of them.
  result = request.add(padded->view(shape, 0, pitch), count == 1 ? devices[0] : 0);
}

void wrap(CALresource* resource, CALdevice device, void* memory, CALuint size, Request request) {
  CALresource& result = output(resource, "resource");
  const auto owner = find<DeviceEntry>(device);
  request.flags |= CAL_RESALLOC_GLOBAL_BUFFER;
  const runtime::Shape shape = request.shape();
  // 32 bits cannot give the size of the largest resources.
  if (size < shape.bytes() && size != static_cast<CALuint>(shape.bytes())) {
    refuse(CAL_RESULT_INVALID_PARAMETER, "{} x {} elements need {} bytes, and the size given is {}",
           shape.width, shape.height, shape.bytes(), size);
  }
  result = request.add(Resource::wrapHost(*owner->device, required(memory, "memory"), shape),
                       device, true);
}

}  // namespace

CALresult calResAllocLocal1D(CALresource* resource, CALdevice device, CALuint width,
                             CALformat format, CALuint flags) {
  return call(__func__, {resource, device, width, valueOf(format), flags},
              [&] { allocateLocal(resource, device, {width, 1, valueOf(format), flags}); });
}

CALresult calResAllocLocal2D(CALresource* resource, CALdevice device, CALuint width, CALuint height,
                             CALformat format, CALuint flags) {
  return call(__func__, {resource, device, width, height, valueOf(format), flags},
              [&] { allocateLocal(resource, device, {width, height, valueOf(format), flags}); });
}

CALresult calResAllocRemote1D(CALresource* resource, CALdevice* devices, CALuint deviceCount,
                              CALuint width, CALformat format, CALuint flags) {
  return call(__func__, {resource, devices, deviceCount, width, valueOf(format), flags}, [&] {
    allocateRemote(resource, devices, deviceCount, {width, 1, valueOf(format), flags});
  });
}

CALresult calResAllocRemote2D(CALresource* resource, CALdevice* devices, CALuint deviceCount,
                              CALuint width, CALuint height, CALformat format, CALuint flags) {
  return call(
      __func__, {resource, devices, deviceCount, width, height, valueOf(format), flags}, [&] {
        allocateRemote(resource, devices, deviceCount, {width, height, valueOf(format), flags});
      });
}

CALresult cal::calResCreate1D(CALresource* resource, CALdevice device, CALvoid* memory,
                              CALuint width, CALuint format, CALuint size, CALuint flags) {
  return call(__func__, {resource, device, memory, width, format, size, flags},
              [&] { wrap(resource, device, memory, size, {width, 1, format, flags}); });
}

CALresult cal::calResCreate2D(CALresource* resource, CALdevice device, CALvoid* memory,
                              CALuint width, CALuint height, CALuint format, CALuint size,
                              CALuint flags) {
  return call(__func__, {resource, device, memory, width, height, format, size, flags},
              [&] { wrap(resource, device, memory, size, {width, height, format, flags}); });
}

CALresult cal::calResAllocView(CALresource* view, CALresource resource, CALdevice device,
                               CALdomain3D size, CALdomain offset, CALuint format,
                               CALuint channelOrder, CALuint dimension, CALuint flags) {
  return call(__func__,
              {view, resource, device, size.width, size.height, offset.x, offset.y, format,
               channelOrder, dimension, flags},
              [&] {
                CALresource& result = output(view, "view");
                const auto whole = find<ResourceEntry>(resource)->resource;
                if (!whole->isUsableOn(*find<DeviceEntry>(device)->device)) {
                  refuse(CAL_RESULT_BAD_HANDLE, "resource {} belongs to another device than {}",
                         resource, device);
                }
                if (size.depth > 1)
                  refuse(CAL_RESULT_NOT_SUPPORTED, "a view has at most two dimensions");
                const Request request{size.width, std::max(size.height, 1U), format,
                                      CAL_RESALLOC_GLOBAL_BUFFER};
                const runtime::Shape shape = request.shape();
                const uint64_t column = uint64_t{offset.x} * whole->shape().format.bytes();
                // A window into a 2D resource keeps its rows; any other view is packed.
                const bool isWindow = whole->shape().height > 1 && shape.height > 1 &&
                                      uint64_t{offset.y} + shape.height <= whole->shape().height &&
                                      column + shape.rowBytes() <= whole->shape().rowBytes() &&
                                      whole->pitchBytes() % shape.format.bytes() == 0;
                const auto pitch =
                    isWindow ? static_cast<uint32_t>(whole->pitchBytes() / shape.format.bytes())
                             : shape.width;
                result = request.add(
                    whole->view(shape, offset.y * whole->pitchBytes() + column, pitch), device);
              });
}

CALresult calResFree(CALresource resource) {
  return call(__func__, {resource}, [&] { remove<ResourceEntry>(resource); });
}

CALresult calResMap(CALvoid** pointer, CALuint* pitch, CALresource resource, CALuint flags) {
  return call(__func__, {pointer, pitch, resource, flags}, [&] {
    CALvoid*& address = output(pointer, "pointer");
    CALuint& elements = output(pitch, "pitch");
    const auto entry = find<ResourceEntry>(resource);
    if (entry->mapped.exchange(true)) {
      fail(ErrorKind::InvalidArgument, "resource {} is already mapped", resource);
    }
    try {
      using enum runtime::MapAccess;
      address = entry->resource->map(flags == kMapForReading ? Read : ReadWrite).data();
    } catch (...) {
      entry->mapped = false;
      throw;
    }
    elements = entry->resource->pitch();
  });
}

CALresult calResUnmap(CALresource resource) {
  return call(__func__, {resource}, [&] {
    const auto entry = find<ResourceEntry>(resource);
    if (!entry->mapped.exchange(false)) {
      fail(ErrorKind::InvalidArgument, "resource {} is not mapped", resource);
    }
    entry->resource->unmap();
  });
}

CALresult calCtxGetMem(CALmem* mem, CALcontext context, CALresource resource) {
  return call(__func__, {mem, context, resource}, [&] {
    CALmem& result = output(mem, "mem");
    const auto user = find<ContextEntry>(context);
    auto entry = std::make_shared<MemEntry>();
    entry->of = find<ResourceEntry>(resource);
    if (!entry->of->resource->isUsableOn(*user->context.device())) {
      refuse(CAL_RESULT_BAD_HANDLE, "resource {} belongs to another device than context {}",
             resource, context);
    }
    result = add(std::move(entry), context);
  });
}

CALresult calCtxReleaseMem(CALcontext context, CALmem mem) {
  return call(__func__, {context, mem}, [&] { remove<MemEntry>(mem, context); });
}
