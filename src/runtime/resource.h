#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "il/format.h"
#include "runtime/device.h"

namespace ilium::runtime {

class Storage;

/// The width and height that CAL allows a resource. One of a single row may be wider.
constexpr uint32_t kMaxResourceExtent = 16384;
constexpr uint32_t kMaxRowElements = INT32_MAX;

struct Shape {
  uint32_t width = 1;
  uint32_t height = 1;
  il::Format format;

  uint64_t rowBytes() const { return uint64_t{width} * format.bytes(); }
  uint64_t bytes() const { return rowBytes() * height; }

  /// Throws unless a resource can have this shape.
  void check() const;
};

/// What the host will do with a mapping. Saying so can save a trip across the bus.
enum class MapAccess {
  ReadWrite,
  Read,
  Overwrite,  ///< Every byte will be written, and none read first.
};

/// An array of elements, in rows. New memory is zeroed. Queued work keeps the memory alive.
class Resource {
 public:
  /// In the device's own memory.
  static std::shared_ptr<Resource> local(const Device& device, const Shape& shape);

  /// In host memory, for any of `devices`.
  static std::shared_ptr<Resource> remote(std::span<const std::shared_ptr<Device>> devices,
                                          const Shape& shape);

  /// The caller's host memory, at any address. It acts as if always mapped, and must outlive the
  /// resource, whose destructor waits for queued work.
  static std::shared_ptr<Resource> wrapHost(const Device& device, void* address,
                                            const Shape& shape);

  /// Likewise for memory on the device, at a multiple of 16 bytes.
  static std::shared_ptr<Resource> wrapDevice(const Device& device, void* address,
                                              const Shape& shape);

  /// Other elements over the same bytes, from a multiple of 16 bytes, with `pitch` elements from
  /// one row to the next.
  std::shared_ptr<Resource> view(const Shape& shape, uint64_t offsetBytes, uint32_t pitch) const;

  Resource(std::shared_ptr<Storage> storage, const Shape& shape, uint64_t offset, uint32_t pitch);
  ~Resource();
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;

  const Shape& shape() const { return shape_; }
  /// In elements. Equal to the width, except in a view.
  uint32_t pitch() const { return pitch_; }
  uint64_t pitchBytes() const { return uint64_t{pitch_} * shape_.format.bytes(); }
  /// From the first element to the end of the last.
  uint64_t bytes() const { return pitchBytes() * (shape_.height - 1) + shape_.rowBytes(); }

  /// Whether its memory is the caller's.
  bool isForeign() const;
  /// Whether the two may share a byte.
  bool overlaps(const Resource& other) const;
  bool isUsableOn(const Device& device) const;

  /// Waits for queued work on the resource, and gives its contents to the host. While it is mapped,
  /// launches and copies see what the host wrote before they were queued, and their results are in
  /// the mapping once their event is done. Mappings nest.
  std::span<std::byte> map(MapAccess access = MapAccess::ReadWrite);
  void unmap();

  /// Gives wrapped host memory back to its owner, once queued work is done with it. Whatever still
  /// holds the resource can no longer launch on it, copy it or map it.
  void revoke();

  /// For wrapped memory that its owner will only reuse in the order of the stream that the work
  /// went into. The destructor then does not wait.
  void leaveToStream() { leftToStream_ = true; }

  const std::shared_ptr<Storage>& storage() const { return storage_; }
  uint64_t offset() const { return offset_; }

 private:
  std::shared_ptr<Storage> storage_;
  Shape shape_;
  uint64_t offset_;
  uint32_t pitch_;
  bool leftToStream_ = false;
};

/// Keeps a resource mapped for a scope.
class Mapping {
 public:
  explicit Mapping(Resource& resource, MapAccess access = MapAccess::ReadWrite)
      : resource_(resource), bytes_(resource.map(access)) {}
  ~Mapping() { resource_.unmap(); }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  std::span<std::byte> bytes() const { return bytes_; }

  template <typename T>
  std::span<T> as() const {
    return {reinterpret_cast<T*>(bytes_.data()), bytes_.size() / sizeof(T)};
  }

 private:
  Resource& resource_;
  std::span<std::byte> bytes_;
};

}  // namespace ilium::runtime
