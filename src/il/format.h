#pragma once

#include <cstdint>

namespace ilium::il {

/// How one channel of an element is stored.
enum class Encoding : uint8_t { Float, Unorm, Snorm, Uint, Sint };

/// The layout of a resource's elements. Channels of 32 bits pass unchanged whatever the encoding,
/// so a double is two such channels.
struct Format {
  Encoding encoding = Encoding::Float;
  uint8_t channels = 4;
  /// The width of each channel. Channels are packed from the lowest bit, x first.
  uint8_t bits[4] = {32, 32, 32, 32};

  static constexpr Format of(Encoding encoding, uint8_t bits, uint8_t channels) {
    Format format{encoding, channels, {}};
    for (unsigned channel = 0; channel < channels; ++channel) format.bits[channel] = bits;
    return format;
  }

  /// 1, 2, 4, 8 or 16: the channels, padded to a power of two.
  constexpr unsigned bytes() const {
    unsigned size = 1;
    while (size * 8 < unsigned{bits[0]} + bits[1] + bits[2] + bits[3]) size *= 2;
    return size;
  }

  bool operator==(const Format&) const = default;
};

}  // namespace ilium::il
