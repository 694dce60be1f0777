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

std::vector<png_bytep> rowsOf(const Layout& layout, const std::byte* pixels) {
  std::vector<png_bytep> rows(layout.size.height);
  auto* first = reinterpret_cast<png_bytep>(const_cast<std::byte*>(pixels));
  for (size_t y = 0; y < rows.size(); ++y) {
    rows[y] = first + y * layout.size.width * layout.type.bytes();
  }
  return rows;
}

}  // namespace

Image decodePng(std::string_view file) {
  if (!file.starts_with("\x89PNG")) fail(ErrorKind::InvalidArgument, "it is not a PNG file");
  const Decoder decoder;
  const auto [png, info] = std::pair(decoder.png, decoder.info);
  if (info == nullptr) throw std::bad_alloc();
  png_set_read_fn(png, &file, takeBytes);
  png_read_info(png, info);

  Layout layout = {.size = {png_get_image_width(png, info), png_get_image_height(png, info)}};
  if (std::max(layout.size.width, layout.size.height) > runtime::kMaxResourceExtent) {
    fail(ErrorKind::NotSupported, "it is {} x {}, and the limit is {} each way", layout.size.width,
         layout.size.height, runtime::kMaxResourceExtent);
  }
  const int colors = png_get_color_type(png, info);
  const bool hasAlpha =
      (colors & PNG_COLOR_MASK_ALPHA) != 0 || png_get_valid(png, info, PNG_INFO_tRNS) != 0;
  const bool oneChannel = colors == PNG_COLOR_TYPE_GRAY && !hasAlpha;
  layout.type = {{il::Encoding::Unorm, png_get_bit_depth(png, info) == 16 ? 16U : 8U},
                 oneChannel ? 1U : 4U};
  layout.opaque = !hasAlpha;

  png_set_expand(png);
  png_set_swap(png);
  png_set_interlace_handling(png);
  if (!oneChannel) png_set_gray_to_rgb(png);
  if (!oneChannel && !hasAlpha) png_set_add_alpha(png, 0xFFFF, PNG_FILLER_AFTER);
  png_read_update_info(png, info);
  if (png_get_rowbytes(png, info) != layout.size.width * layout.type.bytes()) {
    fail(ErrorKind::Internal, "libpng's rows are not {}", layout.type.name());
  }
  std::vector<std::byte> pixels(layout.bytes());
  png_read_image(png, rowsOf(layout, pixels.data()).data());
  png_read_end(png, nullptr);
  return {layout, std::move(pixels)};
}

void requirePngType(const ElementType& type) {
  const il::Encoding encoding = type.scalar.encoding;
  const bool isUnsigned = encoding == il::Encoding::Unorm || encoding == il::Encoding::Uint;
  if (!isUnsigned || type.scalar.bits > 16 || type.channels == 2) {
    fail(ErrorKind::InvalidArgument,
         "a PNG file cannot hold {}; use unorm8, unorm16, uint8 or uint16, with x1, x3 or x4",
         type.name());
  }
}

std::string encodePng(const Layout& layout, std::span<const std::byte> pixels) {
  const Encoder encoder;
  const auto [png, info] = std::pair(encoder.png, encoder.info);
  if (info == nullptr) throw std::bad_alloc();
  std::string file;
  png_set_write_fn(png, &file, appendBytes, [](png_structp) {});
  int colors = layout.opaque ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_RGBA;
  if (layout.type.channels == 1) colors = PNG_COLOR_TYPE_GRAY;
  png_set_IHDR(png, info, layout.size.width, layout.size.height,
               static_cast<int>(layout.type.scalar.bits), colors, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png, info);
  png_set_swap(png);
  if (colors == PNG_COLOR_TYPE_RGB) png_set_filler(png, 0, PNG_FILLER_AFTER);
  png_write_image(png, rowsOf(layout, pixels.data()).data());
  png_write_end(png, nullptr);
  return file;
}

}  // namespace ilium::cli
