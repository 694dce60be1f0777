#include "cli/array_files.h"

#include <algorithm>

#include "binding/numbers.h"
#include "cli/npy.h"
#include "cli/png_file.h"
#include "support/text.h"

namespace ilium::cli {
namespace {

using binding::Argument;
using binding::Array;
using binding::Parameter;
using il::Encoding;

constexpr uint64_t kMaxFileBytes = uint64_t{1} << 34;

constexpr std::string_view kForeignExtensions =
    ".csv .tsv .txt .text .tab .json .jsonl .xml .yaml .yml .toml .html .md .log .il .c .cpp .h "
    ".py "
    ".xls .xlsx .ods .pdf .jpg .jpeg .gif .bmp .tif .tiff .webp .avif .heic .exr .hdr .tga .dds "
    ".ico .svg .pbm .pgm .ppm .pnm .pam .pfm .dcm .nii .fits .npz .mat .mtx .h5 .hdf .hdf5 .nc "
    ".parquet .feather .arrow .pkl .pickle .pt .pth .safetensors .onnx .wav .flac .mp3 .ogg .mp4 "
    ".avi .zip .gz .bz2 .xz .zst .7z .tar";

constexpr std::string_view kForeignSignatures[] = {
    "\x89HDF", "\xFF\xD8\xFF\xE0", "\xFF\xD8\xFF\xE1", "PK\x03\x04", "GIF8", "%PDF", "RIFF",
    "MATLAB"};

bool isBytes(const Argument& argument) {
  return argument.type && argument.type->isInteger() && argument.type->bits == 8;
}

[[noreturn]] void refuseForeign() {
  fail(ErrorKind::InvalidArgument,
       "Ilium does not read or write this kind of file; use .npy for numbers, as NumPy's save and "
       "load do, or .png for a picture");
}

/// Nothing for a pipe, which cannot be read twice.
std::string startOf(const Path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return {};
  std::string start(8, '\0');
  InputFile(path).read(std::as_writable_bytes(std::span(start)));
  return start;
}

void requireNoHeader(std::string_view start) {
  const bool isNpy = start.starts_with("\x93NUMPY");
  if (isNpy || start.starts_with("\x89PNG")) {
    fail(ErrorKind::InvalidArgument,
         "it starts as a {0} file does, and is not raw numbers; give it a name that ends in {0}",
         isNpy ? ".npy" : ".png");
  }
  for (const std::string_view signature : kForeignSignatures) {
    if (start.starts_with(signature)) refuseForeign();
  }
}

void loadRaw(InputFile& file, const Parameter& parameter, Argument& argument) {
  if (parameter.isFormatted() && !argument.type) {
    fail(ErrorKind::InvalidArgument,
         "a raw file needs its type and size, as in --type {0}=float32x4 --shape {0}=640x480",
         parameter.name);
  }
  const std::string piped = file.remaining() ? "" : file.readRest(kMaxFileBytes);
  if (!isBytes(argument)) requireNoHeader(piped);
  const uint64_t bytes = file.remaining().value_or(piped.size());
  Scalar scalar = binding::scalarFor(parameter.contentTraits()).value_or(binding::kFloat32);
  if (bytes % scalar.bytes() != 0) scalar = {Encoding::Uint, 8};
  scalar = argument.type.value_or(scalar);
  const unsigned channels = argument.channels.value_or(1);
  if (bytes == 0 || bytes % (scalar.bytes() * channels) != 0) {
    fail(ErrorKind::InvalidArgument, "its {} bytes are not one or more whole elements of {}", bytes,
         elementName(scalar, channels));
  }
  argument.array = Array::allocate(scalar, {bytes / scalar.bytes()});
  argument.asBits = true;
  if (!piped.empty()) {
    std::ranges::copy(std::as_bytes(std::span(piped)), argument.array->data);
  } else if (file.read(argument.array->span()) != bytes) {
    fail(ErrorKind::System, "it shrank while it was read");
  }
}

bool loadPng(InputFile& file, Argument& argument) {
  Picture picture = decodePng(file.readRest(kMaxFileBytes));
  Scalar& scalar = picture.pixels.scalar;
  const unsigned channels = picture.pixels.shape.back();
  if (argument.type &&
      (argument.type->bits != scalar.bits || argument.channels.value_or(channels) != channels)) {
    fail(ErrorKind::InvalidArgument, "it holds {}, and --type can only say how to read those bits",
         elementName(scalar, channels));
  }
  scalar = argument.type.value_or(scalar);
  argument.array = std::move(picture.pixels);
  argument.isPicture = true;
  return picture.opaque;
}

/// Floats from 0 to 1 span the samples' range, and integers are the samples.
Array samplesOf(const Array& results, unsigned bits) {
  const Scalar from = results.scalar;
  if (from.bits <= 16 && (from.encoding == Encoding::Unorm || from.encoding == Encoding::Uint)) {
    return results;
  }
  Array samples = Array::allocate({from.isInteger() ? Encoding::Uint : Encoding::Unorm, bits},
                                  results.shape, results.parts);
  const uint64_t done = convertValues(from, results.data, samples.scalar, samples.data,
                                      results.count(), binding::Rounding::Any);
  if (done == results.count()) return samples;
  fail(ErrorKind::InvalidArgument,
       "a PNG file of {} bits cannot hold the result {}; write a .npy file, or add --type uint8 or "
       "--type uint16 to clamp the results",
       bits, from.show(results.data + done * from.bytes()));
}

}  // namespace

FileKind fileKindOf(const Path& path) {
  const std::string extension = lowerCase(path.extension().string());
  if (extension == ".npy") return FileKind::Npy;
  if (extension == ".png") return FileKind::Png;
  if (extension == ".raw" || extension == ".bin") return FileKind::Raw;
  const bool isForeign = std::ranges::count(split(kForeignExtensions, " "), extension) > 0;
  return isForeign ? FileKind::Foreign : FileKind::Unknown;
}

FileKind requireFileKind(const Path& path, const Parameter& parameter, const Argument& argument) {
  const FileKind kind = fileKindOf(path);
  if (kind == FileKind::Foreign && !isBytes(argument)) refuseForeign();
  if (kind != FileKind::Foreign && kind != FileKind::Unknown) return kind;
  if (argument.type) return FileKind::Raw;
  fail(ErrorKind::InvalidArgument,
       "the file's name should end in .npy, .png, .raw or .bin; if it is binary numbers with no "
       "header, add --type {}=TYPE",
       parameter.name);
}

bool loadFile(const Path& path, const Parameter& parameter, Argument& argument) {
  InputFile file(path);
  const FileKind named = fileKindOf(path);
  if ((named == FileKind::Unknown || named == FileKind::Raw) && !isBytes(argument)) {
    requireNoHeader(startOf(path));
  }
  const FileKind kind = requireFileKind(path, parameter, argument);
  if (kind == FileKind::Png) return loadPng(file, argument);
  if (kind == FileKind::Npy) {
    const NpyHeader header = readNpyHeader(file);
    argument.array = Array::allocate(header.scalar, header.shape, header.parts);
    readNpyData(file, header, argument.array->span());
  } else {
    loadRaw(file, parameter, argument);
  }
  return false;
}

binding::Axes Result::shape() const {
  binding::Axes axes = array.shape;
  if (array.parts > 1) axes.push_back(array.parts);
  return axes;
}

void saveFile(const Result& result, FileKind kind, PictureStyle style, ReplacementFile& file) {
  const auto writeText = [&](const std::string& text) {
    file.write(std::as_bytes(std::span(text)));
  };
  if (kind == FileKind::Npy) writeText(npyPreamble(result.array.scalar, result.shape()));
  if (kind == FileKind::Png) {
    writeText(encodePng({samplesOf(result.array, style.bits), style.opaque}, result.layout));
  } else {
    file.write(result.array.span());
  }
  file.close();
}

}  // namespace ilium::cli
