// Lends Python's arrays to the runtime.
#pragma once

#include <nanobind/ndarray.h>

#include "il/facts.h"
#include "runtime/resource.h"

namespace ilium::python {

/// An array that came through DLPack or the buffer protocol, seen as the resource of one slot.
/// It keeps the array alive, and must be made and destroyed with the GIL held.
class LentArray {
 public:
  /// Throws, naming the slot, if the array cannot stand behind it.
  LentArray(nanobind::handle source, const il::Program& program, const il::KernelFacts& facts,
            const il::Slot& slot);

  const runtime::Shape& shape() const { return shape_; }
  bool isOnGpu() const;

  /// A resource over the array's own memory. Needs no GIL.
  std::shared_ptr<runtime::Resource> wrap(const runtime::Device& device) const;

 private:
  std::string name_;
  nanobind::ndarray<nanobind::ro> array_;
  runtime::Shape shape_;
};

}  // namespace ilium::python
