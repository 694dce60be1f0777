// Arrays as the fronts hand them over, and how their axes make the elements of a resource.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "binding/scalar.h"
#include "il/facts.h"

namespace ilium::binding {

using Axes = std::vector<uint64_t>;

/// Contiguous in C order, and in the host's byte order. A copy shares the memory.
struct Array {
  Scalar scalar;
  Axes shape;
  unsigned parts = 1;  ///< Two for complex numbers.
  std::byte* data = nullptr;
  std::optional<int> gpu;       ///< The CUDA ordinal, if it is not in host memory.
  std::shared_ptr<void> owner;  ///< Null if the caller keeps the memory alive.

  /// Zeros, in host memory.
  static Array allocate(Scalar scalar, Axes shape, unsigned parts = 1);

  /// Of a host array, in memory of its own.
  Array duplicate() const;

  /// Of scalars.
  uint64_t count() const;
  uint64_t bytes() const { return count() * scalar.bytes(); }
  std::span<std::byte> span() const { return {data, bytes()}; }
};

struct Size {
  uint64_t width = 1, height = 1;

  uint64_t elements() const { return width * height; }
  bool contains(const Size& other) const { return width >= other.width && height >= other.height; }
  bool operator==(const Size&) const = default;
};

/// An array seen as rows of elements.
struct Layout {
  Size size;
  unsigned channels = 1;
  bool hasChannelAxis = false;
};

/// For an array that will reach a slot of that form as `scalar`. The user may have stated its
/// channels and size. Throws if its axes make no such elements.
Layout layoutOf(const Array& array, Scalar scalar, il::SlotForm form,
                std::optional<unsigned> channels, std::optional<Size> size);

/// Copies a host array's elements into `to`, whose scalars are of the same size. A side of 1 is
/// repeated. Channels are dropped from the end, or else made four: (r, g, b, 1) or (g, g, g, 1).
void copyElements(const Array& from, const Layout& fromLayout, const Array& to,
                  const Layout& toLayout);

/// As Python prints a tuple.
std::string showShape(std::span<const uint64_t> shape);

}  // namespace ilium::binding
