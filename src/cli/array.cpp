#include "cli/array.h"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <utility>

#include "cli/npy.h"
#include "cli/png_file.h"
#include "cli/values.h"
#include "runtime/formats.h"
#include "support/text.h"

namespace ilium::cli {
namespace {

using il::Encoding;
using runtime::MapAccess;
using runtime::Mapping;

constexpr uint64_t kMaxFileBytes = uint64_t{1} << 34;

Array arrayOf(const Layout& layout, std::span<const std::byte> bytes, const ArrayRequest& request) {
  Array array = allocateArray(layout, request);
  std::ranges::copy(bytes, Mapping(*array.resource, MapAccess::Overwrite).bytes().begin());
  return array;
}

void applySize(Layout& layout, const ArrayRequest& request) {
  if (!request.size || *request.size == layout.size) return;
  if (request.size->width * request.size->height != layout.elements()) {
    fail(ErrorKind::InvalidArgument, "it has {} elements of {}, which do not make {} x {}",
         layout.elements(), layout.type.name(), request.size->width, request.size->height);
  }
  layout.size = *request.size;
  layout.npyShape.reset();
}

/// For data that says nothing about itself.
Layout flatLayout(uint64_t bytes, const ElementType& type, const ArrayRequest& request) {
  if (bytes == 0 || bytes % type.bytes() != 0) {
    fail(ErrorKind::InvalidArgument, "its {} bytes are not one or more whole elements of {}", bytes,
         type.name());
  }
  Layout layout = {.size = {bytes / type.bytes(), 1}, .type = type};
  layout.npyShape = {layout.size.width};
  if (type.channels > 1) layout.npyShape->push_back(type.channels);
  applySize(layout, request);
  return layout;
}

Array loadValues(std::string_view text, const ArrayRequest& request) {
  const TypeOption given = request.type.value_or(TypeOption{});
  auto [bytes, first] = parseValues(text, given.scalar);
  if (request.isConstantBuffer) bytes.resize((bytes.size() + 15) / 16 * 16);
  const ElementType type = {request.type ? given.scalar : first, given.channels.value_or(1)};
  return arrayOf(flatLayout(bytes.size(), type, request), bytes, request);
}

Array loadRaw(InputFile& file, const ArrayRequest& request) {
  if (request.form != SlotForm::Memory && !request.type) {
    fail(ErrorKind::InvalidArgument,
         "a raw file needs its type and size, as in --type {0}=float32x4 --shape {0}=640x480",
         request.name);
  }
  const TypeOption given = request.type.value_or(TypeOption{});
  const ElementType type = {given.scalar, given.channels.value_or(1)};
  if (!file.remaining()) {
    const std::string bytes = file.readRest(kMaxFileBytes);
    return arrayOf(flatLayout(bytes.size(), type, request), std::as_bytes(std::span(bytes)),
                   request);
  }
  Array array = allocateArray(flatLayout(*file.remaining(), type, request), request);
  if (file.read(Mapping(*array.resource, MapAccess::Overwrite).bytes()) != array.layout.bytes()) {
    fail(ErrorKind::System, "it shrank while it was read");
  }
  return array;
}

/// One channel would fill w too, and so make the picture translucent.
Array opaqueGreyArray(const Image& image, const ArrayRequest& request) {
  Layout wide = image.layout;
  wide.type.channels = 4;
  Array array = {image.layout, allocateArray(wide, request).resource};
  const Mapping mapping(*array.resource, MapAccess::Overwrite);
  std::ranges::fill(mapping.bytes(), std::byte{0xFF});
  const size_t sampleBytes = wide.type.scalar.bytes();
  for (size_t at = 0; at < image.pixels.size(); at += sampleBytes) {
    for (size_t channel = 0; channel < 3; ++channel) {
      std::memcpy(&mapping.bytes()[4 * at + channel * sampleBytes], &image.pixels[at], sampleBytes);
    }
  }
  return array;
}

Array loadPng(InputFile& file, const ArrayRequest& request) {
  Image image = decodePng(file.readRest(kMaxFileBytes));
  ElementType& type = image.layout.type;
  if (const auto& given = request.type) {
    if (given->scalar.bits != type.scalar.bits ||
        given->channels.value_or(type.channels) != type.channels) {
      fail(ErrorKind::InvalidArgument,
           "it holds {}, and --type can only say how to read those bits", type.name());
    }
    type.scalar = given->scalar;
  }
  applySize(image.layout, request);
  const bool channelsGiven = request.type && request.type->channels;
  if (type.channels == 1 && !channelsGiven && request.form != SlotForm::Memory &&
      !request.isWritten) {
    return opaqueGreyArray(image, request);
  }
  return arrayOf(image.layout, image.pixels, request);
}

/// The type that the file's values will have on the device.
Scalar chooseScalar(Scalar stored, const ArrayRequest& request) {
  const bool isFloat = stored.encoding == Encoding::Float;
  if (!request.type) {
    const bool expected = isFloat ? request.kernel.usesDoubles : request.kernel.uses64BitIntegers;
    if (stored.bits < 64 || expected) return stored;
    fail(ErrorKind::InvalidArgument,
         "it holds {0}, but the kernel has no instruction for {1}. Add --type {2}={3} to convert "
         "it, "
         "or --type {2}={0} to pass its bits as they are",
         stored.name(), isFloat ? "doubles" : "64-bit integers", request.name,
         Scalar{stored.encoding, 32}.name());
  }
  const Scalar wanted = request.type->scalar;
  const bool narrows = stored.bits == 64 && wanted.bits == 32;
  if ((wanted.bits != stored.bits && !narrows) || isFloat != (wanted.encoding == Encoding::Float)) {
    fail(ErrorKind::InvalidArgument, "it holds {}, which --type cannot turn into {}", stored.name(),
         wanted.name());
  }
  return wanted;
}

Layout npyLayout(const NpyHeader& header, const ArrayRequest& request) {
  Layout layout = {.type = {chooseScalar(header.scalar, request)}};
  std::vector<uint64_t> axes = header.shape;
  if (header.parts > 1) axes.push_back(header.parts);
  layout.npyShape = axes;
  if (axes.empty()) axes = {1};

  const uint64_t last = axes.back();
  const bool fits = runtime::makesAnElement(last, layout.type.scalar.bits);
  const bool isImage = request.form == SlotForm::Image;
  const bool lastIsChannels = fits && (axes.size() > (isImage ? 2U : 1U) || header.parts > 1);
  const auto given = request.type ? request.type->channels : std::nullopt;
  layout.type.channels = given.value_or(lastIsChannels ? last : 1);
  if (last % layout.type.channels != 0) {
    fail(ErrorKind::InvalidArgument,
         "its last axis has {} values, which do not make elements of {}", last, layout.type.name());
  }
  axes.back() /= layout.type.channels;
  if (axes.size() > 1 && axes.back() == 1 && (lastIsChannels || layout.type.channels > 1)) {
    axes.pop_back();
  }
  if (isImage && axes.size() > 2 && !request.size) {
    fail(ErrorKind::InvalidArgument,
         "its shape is {}, but a 2D resource is (height, width), or (height, width, channels) with "
         "1, 2 or 4 channels and at most 16 bytes in an element",
         showShape(header.shape));
  }
  layout.size.width = axes.back();
  for (size_t axis = 0; axis + 1 < axes.size(); ++axis) layout.size.height *= axes[axis];
  applySize(layout, request);
  return layout;
}

template <typename From, typename To>
void narrowEach(std::span<const std::byte> from, std::span<std::byte> to) {
  for (size_t i = 0; i < to.size() / sizeof(To); ++i) {
    From value;
    std::memcpy(&value, &from[i * sizeof value], sizeof value);
    if constexpr (std::is_integral_v<From>) {
      if (!std::in_range<To>(value)) {
        fail(ErrorKind::InvalidArgument, "its value {} does not fit the 32-bit type", value);
      }
    }
    const auto narrowed = static_cast<To>(value);
    std::memcpy(&to[i * sizeof narrowed], &narrowed, sizeof narrowed);
  }
}

template <typename From>
void narrowIntegers(std::span<const std::byte> from, Scalar type, std::span<std::byte> to) {
  (type.encoding == Encoding::Sint ? narrowEach<From, int32_t> : narrowEach<From, uint32_t>)(from,
                                                                                             to);
}

Array loadNpy(InputFile& file, const ArrayRequest& request) {
  const NpyHeader header = readNpyHeader(file);
  Array array = allocateArray(npyLayout(header, request), request);
  const Scalar scalar = array.layout.type.scalar;
  const Mapping mapping(*array.resource, MapAccess::Overwrite);
  if (scalar.bits == header.scalar.bits) {
    readNpyData(file, header, mapping.bytes());
    return array;
  }
  std::vector<std::byte> wide(header.bytes());
  readNpyData(file, header, wide);
  switch (header.scalar.encoding) {
    case Encoding::Float: narrowEach<double, float>(wide, mapping.bytes()); break;
    case Encoding::Sint: narrowIntegers<int64_t>(wide, scalar, mapping.bytes()); break;
    default: narrowIntegers<uint64_t>(wide, scalar, mapping.bytes());
  }
  return array;
}

}  // namespace

FileKind fileKindOf(std::string_view path) {
  const std::string extension = lowerCase(path.substr(std::min(path.rfind('.'), path.size())));
  if (extension == ".npy") return FileKind::Npy;
  if (extension == ".png") return FileKind::Png;
  return extension == ".raw" || extension == ".bin" ? FileKind::Raw : FileKind::Unknown;
}

FileKind requireFileKind(std::string_view path, const ArrayRequest& request) {
  const FileKind kind = fileKindOf(path);
  if (kind != FileKind::Unknown) return kind;
  if (request.type) return FileKind::Raw;
  fail(ErrorKind::InvalidArgument,
       "the file's name should end in .npy, .png, .raw or .bin; --type {}=TYPE makes any other raw",
       request.name);
}

Array allocateArray(const Layout& layout, const ArrayRequest& request) {
  const Size size = request.form == SlotForm::Image ? layout.size : Size{layout.elements(), 1};
  if (std::max(size.width, size.height) > UINT32_MAX) {
    fail(ErrorKind::NotSupported, "{} x {} elements are too many for a resource", size.width,
         size.height);
  }
  const runtime::Shape shape = {static_cast<uint32_t>(size.width),
                                static_cast<uint32_t>(size.height), layout.type.format()};
  return {layout, runtime::Resource::local(request.device, shape)};
}

Array loadArray(const std::string& source, const ArrayRequest& request) {
  if (fileKindOf(source) == FileKind::Unknown && looksLikeValues(source)) {
    return loadValues(source, request);
  }
  InputFile file(source);
  switch (requireFileKind(source, request)) {
    case FileKind::Npy: return loadNpy(file, request);
    case FileKind::Png: return loadPng(file, request);
    default: return loadRaw(file, request);
  }
}

void saveArray(const Array& array, FileKind kind, ReplacementFile& file) {
  const Layout& layout = array.layout;
  const Mapping mapping(*array.resource, MapAccess::Read);
  const auto writeText = [&](const std::string& text) {
    file.write(std::as_bytes(std::span(text)));
  };
  if (kind == FileKind::Npy) writeText(npyPreamble(layout.type.scalar, layout.shape()));
  if (kind == FileKind::Png) {
    writeText(encodePng(layout, mapping.bytes()));
  } else {
    file.write(mapping.bytes());
  }
  file.close();
}

}  // namespace ilium::cli
