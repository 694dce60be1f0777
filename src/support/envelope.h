// What wraps each of Ilium's stored formats: eight letters, then three 32-bit words (the version,
// the size of the whole and the CRC-32 of the body), then the body.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "support/bytes.h"

namespace ilium {

struct Envelope {
  static constexpr size_t kHeaderBytes = 20;

  std::string_view magic;
  uint32_t version = 1;

  std::string seal(std::string_view body) const;

  /// Returns a reader of the body. Throws NotSupported for another version, and InvalidArgument for
  /// damage. Bytes beyond the stated size are ignored.
  ByteReader open(std::string_view bytes, std::string_view subject) const;
};

}  // namespace ilium
