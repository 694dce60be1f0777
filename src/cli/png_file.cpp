#include "cli/png_file.h"

#include <png.h>

#include <cstring>

#include "runtime/resource.h"
#include "support/error.h"

namespace ilium::cli {
namespace {

// libpng lets an error handler leave by any means, and its frames hold nothing to destroy.
[[noreturn]] void throwError(png_structp /*png*/, png_const_charp message) {
  fail(ErrorKind::InvalidArgument, "libpng: {}", message);
}

void ignoreWarning(png_structp /*png*/, png_const_charp /*message*/) {}

struct Decoder {
  png_structp png =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, throwError, ignoreWarning);
  png_infop info = png_create_info_struct(png);
  ~Decoder() { png_destroy_read_struct(&png, &info, nullptr); }
};

struct Encoder {
  png_structp png =
      png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, throwError, ignoreWarning);
  png_infop info = png_create_info_struct(png);
  ~Encoder() { png_destroy_write_struct(&png, &info); }
};

void takeBytes(png_structp png, png_bytep into, size_t count) {
  auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (count > rest.size()) fail(ErrorKind::InvalidArgument, "it is cut short");
  std::memcpy(into, rest.data(), count);
  rest.remove_prefix(count);
}

void appendBytes(png_structp png, png_bytep bytes, size_t count) {
  static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<char*>(bytes), count);
}

std::vector<png_bytep> rowsOf(const binding::Array& pixels, uint64_t height) {
  std::vector<png_bytep> rows(height);
  for (size_t y = 0; y < height; ++y) {
    rows[y] = reinterpret_cast<png_bytep>(pixels.data) + y * (pixels.bytes() / height);
  }
  return rows;
}

}  // namespace

Picture decodePng(std::string_view file) {
  if (!file.starts_with("\x89PNG")) fail(ErrorKind::InvalidArgument, "it is not a PNG file");
  const Decoder decoder;
  const auto [png, info] = std::pair(decoder.png, decoder.info);
  if (info == nullptr) throw std::bad_alloc();
  png_set_read_fn(png, &file, takeBytes);
  png_read_info(png, info);

  const binding::Size size = {png_get_image_width(png, info), png_get_image_height(png, info)};
  if (std::max(size.width, size.height) > runtime::kMaxResourceExtent) {
    fail(ErrorKind::NotSupported, "it is {} x {}, and the limit is {} each way", size.width,
         size.height, runtime::kMaxResourceExtent);
  }
  const int colors = png_get_color_type(png, info);
  const bool hasAlpha =
      (colors & PNG_COLOR_MASK_ALPHA) != 0 || png_get_valid(png, info, PNG_INFO_tRNS) != 0;
  const bool oneChannel = colors == PNG_COLOR_TYPE_GRAY && !hasAlpha;
  const binding::Scalar scalar = {il::Encoding::Unorm,
                                  png_get_bit_depth(png, info) == 16 ? 16U : 8U};
  const unsigned channels = oneChannel ? 1 : 4;

  png_set_expand(png);
  png_set_swap(png);
  png_set_interlace_handling(png);
  if (!oneChannel) png_set_gray_to_rgb(png);
  if (!oneChannel && !hasAlpha) png_set_add_alpha(png, 0xFFFF, PNG_FILLER_AFTER);
  png_read_update_info(png, info);
  if (png_get_rowbytes(png, info) != size.width * channels * scalar.bytes()) {
    fail(ErrorKind::Internal, "libpng's rows are not {}", elementName(scalar, channels));
  }
  binding::Array pixels = binding::Array::allocate(scalar, {size.height, size.width, channels});
  png_read_image(png, rowsOf(pixels, size.height).data());
  png_read_end(png, nullptr);
  return {std::move(pixels), !hasAlpha};
}

void requirePngType(binding::Scalar scalar) {
  const bool isUnsigned =
      scalar.encoding == il::Encoding::Unorm || scalar.encoding == il::Encoding::Uint;
  if (!isUnsigned || scalar.bits > 16) {
    fail(ErrorKind::InvalidArgument,
         "a PNG file cannot hold {}; use unorm8, unorm16, uint8 or uint16, with x1, x3 or x4",
         scalar.name());
  }
}

std::string encodePng(const Picture& picture, const binding::Layout& layout) {
  const Encoder encoder;
  const auto [png, info] = std::pair(encoder.png, encoder.info);
  if (info == nullptr) throw std::bad_alloc();
  std::string file;
  png_set_write_fn(png, &file, appendBytes, [](png_structp) {});
  int colors = picture.opaque || layout.channels == 3 ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_RGBA;
  if (layout.channels == 1) colors = PNG_COLOR_TYPE_GRAY;
  png_set_IHDR(png, info, layout.size.width, layout.size.height,
               static_cast<int>(picture.pixels.scalar.bits), colors, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png, info);
  png_set_swap(png);
  if (picture.opaque && layout.channels == 4) png_set_filler(png, 0, PNG_FILLER_AFTER);
  png_write_image(png, rowsOf(picture.pixels, layout.size.height).data());
  png_write_end(png, nullptr);
  return file;
}

}  // namespace ilium::cli
