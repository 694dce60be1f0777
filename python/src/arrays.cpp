#include "arrays.h"

#include <nanobind/stl/string.h>

#include <cstring>

namespace ilium::python {
namespace {

namespace nb = nanobind;
using binding::refuse;
using Code = nb::dlpack::dtype_code;
using il::Encoding;

Loan import(nb::handle source, bool written, const std::string& name) {
  Loan array;
  nb::ndarray<> writable;
  if (written ? nb::try_cast(source, writable, false) : nb::try_cast(source, array, false)) {
    return written ? Loan(writable) : array;
  }
  if (written && nb::try_cast(source, array, false)) {
    fail(ErrorKind::InvalidArgument, "the kernel writes {}, but the array is read-only", name);
  }
  const nb::object dtype = nb::getattr(source, "dtype", nb::none());
  if (dtype.is_none()) refuse("{} cannot be read as an array; pass a NumPy array of numbers", name);
  const std::string type = nb::str(dtype).c_str();
  if (nb::getattr(dtype, "isnative", nb::none()).is(nb::bool_(false))) {
    refuse(
        "{} holds {}, which is not in this machine's byte order; convert it with "
        ".astype(array.dtype.newbyteorder('='))",
        name, type);
  }
  if (!nb::getattr(dtype, "names", nb::none()).is_none()) {
    refuse("{} is a structured array; pass one field, or its words with .view('uint32')", name);
  }
  refuse("{} holds {}, which no kernel can take; convert it, as with .astype('float64')", name,
         type);
}

binding::Array typedArray(nb::dlpack::dtype type, const std::string& name) {
  const auto code = static_cast<Code>(type.code);
  const unsigned bits = code == Code::Complex ? type.bits / 2 : type.bits;
  switch (type.lanes == 1 && bits >= 8 && bits <= 64 ? code : Code::Bfloat) {
    case Code::Int: return {{Encoding::Sint, bits}};
    case Code::UInt: return {{Encoding::Uint, bits}};
    case Code::Bool: return {{Encoding::Uint, bits, true}};
    case Code::Float: return {{Encoding::Float, bits}};
    case Code::Complex: return {.scalar = {Encoding::Float, bits}, .parts = 2};
    default: refuse("{} has a type that no resource can hold; convert it to float32", name);
  }
}

bool isContiguous(const Loan& array) {
  int64_t step = 1;
  for (size_t axis = array.ndim(); axis-- > 0;) {
    if (array.shape(axis) > 1 && array.stride(axis) != step) return array.size() == 0;
    step *= static_cast<int64_t>(array.shape(axis));
  }
  return true;
}

/// Whether a capsule of DLPack 1.0 or later says that it holds a copy.
bool admitsCopy(nb::handle capsule) {
  struct Header {
    uint32_t major, minor;
    void* context;
    void (*deleter)(void*);
    uint64_t flags;
  };
  constexpr uint64_t kIsCopied = 2;
  constexpr const char* kName = "dltensor_versioned";
  return PyCapsule_IsValid(capsule.ptr(), kName) != 0 &&
         (static_cast<Header*>(PyCapsule_GetPointer(capsule.ptr(), kName))->flags & kIsCopied) != 0;
}

binding::Value valueOfInteger(nb::handle integer) {
  int64_t withSign = 0;
  uint64_t without = 0;
  if (nb::try_cast(integer, withSign)) return withSign;
  if (nb::try_cast(integer, without)) return without;
  return static_cast<double>(nb::float_(integer));
}

/// Of 32 bits, it keeps its type.
binding::Number numberOfNumpyScalar(nb::handle scalar, char kind) {
  binding::Number number;
  if (nb::cast<int>(scalar.attr("itemsize")) == 4) {
    number.stated = {kind == 'f' ? Encoding::Float
                                 : (kind == 'i' ? Encoding::Sint : Encoding::Uint)};
    std::memcpy(&number.bits, nb::bytes(scalar.attr("tobytes")()).c_str(), 4);
  } else if (kind == 'f') {
    number.value = static_cast<double>(nb::float_(scalar));
  } else {
    number.value = valueOfInteger(nb::int_(scalar));
  }
  return number;
}

void appendNested(nb::handle source, const std::string& name, std::vector<binding::Number>& numbers,
                  unsigned depth) {
  constexpr unsigned kMaxDepth = 32;
  if (PyFloat_Check(source.ptr())) {
    numbers.push_back({PyFloat_AsDouble(source.ptr())});
  } else if (PyLong_Check(source.ptr())) {
    numbers.push_back({valueOfInteger(nb::int_(source))});
  } else if ((PyList_Check(source.ptr()) || PyTuple_Check(source.ptr())) && depth < kMaxDepth) {
    for (const nb::handle item : source) appendNested(item, name, numbers, depth + 1);
  } else {
    const bool isScalar = nb::isinstance(source, nb::module_::import_("numpy").attr("generic"));
    const char kind = isScalar ? nb::cast<std::string>(source.attr("dtype").attr("kind"))[0] : 'O';
    if (kind != 'f' && kind != 'i' && kind != 'u' && kind != 'b') {
      refuse("{} takes numbers or an array, not {}", name, nb::inst_name(source).c_str());
    }
    numbers.push_back(numberOfNumpyScalar(source, kind));
  }
}

}  // namespace

binding::Array borrowArray(nb::handle source, bool written, const std::string& name,
                           std::vector<Loan>& loans) {
  const Loan& loan = loans.emplace_back(import(source, written, name));
  binding::Array array = typedArray(loan.dtype(), name);
  if (!isContiguous(loan)) {
    fail(ErrorKind::InvalidArgument, "{} must be contiguous in C order{}", name,
         written ? ", since the kernel writes it in place" : "");
  }
  array.shape.assign(loan.shape_ptr(), loan.shape_ptr() + loan.ndim());
  array.data = static_cast<std::byte*>(const_cast<void*>(loan.data()));
  if (loan.device_type() == nb::device::cuda::value ||
      loan.device_type() == nb::device::cuda_managed::value) {
    array.gpu = loan.device_id();
  }
  return array;
}

bool showSameMemory(nb::handle first, nb::handle second) {
  if (admitsCopy(first)) return false;
  Loan one, other;
  // What cannot be imported gets its own message later.
  return !nb::try_cast(first, one, false) || !nb::try_cast(second, other, false) ||
         one.data() == other.data();
}

void appendNumbers(nb::handle source, const std::string& name,
                   std::vector<binding::Number>& numbers) {
  appendNested(source, name, numbers, 0);
}

std::string dtypeOf(const binding::Array& array) {
  return array.parts == 2 ? fmt::format("complex{}", 2 * array.scalar.bits) : array.scalar.name();
}

}  // namespace ilium::python
