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
  /// The width of each channel.
  uint8_t bits[4] = {32, 32, 32, 32};

  static constexpr Format of(Encoding encoding, uint8_t bits, uint8_t channels) {
    Format format{encoding, channels, {}};
    for (unsigned channel = 0; channel < channels; ++channel) format.bits[channel] = bits;
    return format;
  }

  /// Channels of whole bytes lie in order, x first. Packed ones share a word, with x on top.
  constexpr bool isPacked() const { return bits[0] % 8 != 0; }

  constexpr unsigned firstBitOf(unsigned channel) const {
    unsigned bit = 0;
    for (unsigned other = 0; other < channels; ++other) {
      if (isPacked() ? other > channel : other < channel) bit += bits[other];
    }
    return bit;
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
