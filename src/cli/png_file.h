// PNG files. Samples pass unchanged: there is no correction for gamma or colour space.
#pragma once

#include <string>
#include <string_view>

#include "binding/array.h"

namespace ilium::cli {

struct Picture {
  /// Of 8 or 16 bits. As decoded, it is (height, width, 1) if grey and opaque, or else has four
  /// channels.
  binding::Array pixels;
  bool opaque = false;  ///< The file has no alpha channel.
};

Picture decodePng(std::string_view file);

/// Throws unless a PNG file's samples can have that type.
void requirePngType(binding::Scalar scalar);

std::string encodePng(const Picture& picture, const binding::Layout& layout);

}  // namespace ilium::cli
