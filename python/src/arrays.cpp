#include "arrays.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/formats.h"

namespace ilium::python {
namespace {

namespace nb = nanobind;
using Array = nb::ndarray<nb::ro>;
using Code = nb::dlpack::dtype_code;
using il::Encoding;

struct Scalar {
  Encoding encoding;
  unsigned bits;
  unsigned parts = 1;  ///< Two for a complex number.
};

template <typename... Args>
[[noreturn]] void failOnType(fmt::format_string<Args...> format, Args&&... args) {
  throw nb::type_error(fmt::format(format, std::forward<Args>(args)...).c_str());
}

Array import(nb::handle source, bool written, const std::string& name) {
  Array array;
  nb::ndarray<> writable;
  if (written ? nb::try_cast(source, writable, false) : nb::try_cast(source, array, false)) {
    return written ? Array(writable) : array;
  }
  if (written && nb::try_cast(source, array, false)) {
    fail(ErrorKind::InvalidArgument, "the kernel writes {}, but the array is read-only", name);
  }
  failOnType("{} is not an array of numbers in this machine's byte order", name);
}

Scalar storedScalar(nb::dlpack::dtype type, const std::string& name) {
  switch (type.lanes == 1 ? static_cast<Code>(type.code) : Code::Bfloat) {
    case Code::Int: return {Encoding::Sint, type.bits};
    case Code::UInt:
    case Code::Bool: return {Encoding::Uint, type.bits};
    case Code::Float: return {Encoding::Float, type.bits};
    case Code::Complex: return {Encoding::Float, type.bits / 2U, 2};
    default: failOnType("{} has a type that no resource can hold; convert it to float32", name);
  }
}

Scalar scalarOf(const Array& array, const il::KernelFacts& facts, const std::string& name) {
  const Scalar scalar = storedScalar(array.dtype(), name);
  const bool isFloat = scalar.encoding == Encoding::Float;
  const bool expected = isFloat ? facts.usesDoubles : facts.uses64BitIntegers;
  if (scalar.bits < 64 || (scalar.bits == 64 && expected)) return scalar;
  const char* integer = scalar.encoding == Encoding::Sint ? "int" : "uint";
  failOnType(
      "{0} holds {1}{2}, for which the kernel has no instruction. Convert it with "
      ".astype('{1}32'), or pass its bits with .view('uint32')",
      name, isFloat ? "float" : integer, scalar.bits);
}

bool isContiguous(const Array& array) {
  int64_t step = 1;
  for (size_t axis = array.ndim(); axis-- > 0;) {
    if (array.shape(axis) > 1 && array.stride(axis) != step) return array.size() == 0;
    step *= static_cast<int64_t>(array.shape(axis));
  }
  return true;
}

runtime::Shape shapeOf(const Array& array, Scalar scalar, il::SlotForm form,
                       const std::string& name) {
  const bool isImage = form == il::SlotForm::Image;
  size_t axes = array.ndim();
  size_t channels = scalar.parts;
  if (axes > (isImage ? 2U : 1U)) {
    const size_t last = array.shape(axes - 1) * scalar.parts;
    if (runtime::makesAnElement(last, scalar.bits)) {
      channels = last;
      --axes;
    }
  }
  if (isImage && axes > 2) {
    fail(ErrorKind::InvalidArgument,
         "{} has the shape ({}), but a 2D resource is (height, width), or (height, width, "
         "channels) with 1, 2 or 4 channels and at most 16 bytes in an element",
         name, fmt::join(array.shape_ptr(), array.shape_ptr() + array.ndim(), ", "));
  }
  const bool hasRows = isImage && axes == 2;
  const size_t height = hasRows ? array.shape(0) : 1;
  const size_t width = hasRows ? array.shape(1) : array.size() * scalar.parts / channels;
  if (std::max(width, height) > UINT32_MAX) {
    fail(ErrorKind::NotSupported, "{} has too many elements for a resource", name);
  }
  const unsigned words = scalar.bits == 64 ? 2 : 1;
  return {static_cast<uint32_t>(width), static_cast<uint32_t>(height),
          il::Format::of(scalar.encoding, scalar.bits / words, channels * words)};
}

}  // namespace

LentArray::LentArray(nb::handle source, const il::Program& program, const il::KernelFacts& facts,
                     const il::Slot& slot)
    : name_(slot.name()),
      array_(import(source, slot.written, name_)),
      shape_(shapeOf(array_, scalarOf(array_, facts, name_), formOf(program, slot), name_)) {
  if (!isContiguous(array_)) {
    fail(ErrorKind::InvalidArgument, "{} must be contiguous in C order{}", name_,
         slot.written ? ", since the kernel writes it in place" : "");
  }
}

bool LentArray::isOnGpu() const {
  return array_.device_type() == nb::device::cuda::value ||
         array_.device_type() == nb::device::cuda_managed::value;
}

std::shared_ptr<runtime::Resource> LentArray::wrap(const runtime::Device& device) const {
  if (shape_.bytes() == 0) fail(ErrorKind::InvalidArgument, "{} has no elements", name_);
  void* address = const_cast<void*>(array_.data());
  try {
    if (!isOnGpu()) return runtime::Resource::wrapHost(device, address, shape_);
    if (const auto home = fmt::format("cuda:{}", array_.device_id()); home != device.info().name) {
      fail(ErrorKind::InvalidArgument, "it is on {}, but the kernel runs on {}", home,
           device.info().name);
    }
    return runtime::Resource::wrapDevice(device, address, shape_);
  } catch (const Error& error) {
    fail(error.kind(), "{}: {}", name_, error.what());
  }
}

}  // namespace ilium::python
