// PNG files. Samples pass unchanged: there is no correction for gamma or colour space.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/layout.h"

namespace ilium::cli {

struct Image {
  Layout layout;  ///< unorm8 or unorm16: one channel if it is grey and opaque, or else four.
  std::vector<std::byte> pixels;
};

Image decodePng(std::string_view file);

/// Throws unless a PNG file can hold such elements.
void requirePngType(const ElementType& type);

std::string encodePng(const Layout& layout, std::span<const std::byte> pixels);

}  // namespace ilium::cli
