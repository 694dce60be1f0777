#include "support/envelope.h"

#include <zlib.h>

namespace ilium {
namespace {

uint32_t checksum(std::string_view bytes) {
  return static_cast<uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace

std::string Envelope::seal(std::string_view body) const {
  ByteWriter whole;
  whole.append(magic);
  whole(version);
  whole.writeCount(kHeaderBytes + body.size());
  whole(checksum(body));
  whole.append(body);
  return whole.release();
}

ByteReader Envelope::open(std::string_view bytes, std::string_view subject) const {
  ByteReader whole(bytes, subject);
  if (whole.take(magic.size()) != magic) {
    whole.failDamaged(fmt::format("it does not start with '{}'", magic));
  }
  if (const auto found = whole.read<uint32_t>(); found != version) {
    fail(ErrorKind::NotSupported, "{} has format version {}, and this Ilium reads {}", subject,
         found, version);
  }
  const auto size = whole.read<uint32_t>();
  const auto expected = whole.read<uint32_t>();
  const std::string_view body = whole.take(size - kHeaderBytes);
  if (checksum(body) != expected) whole.failDamaged("its checksum is wrong");
  return {body, subject};
}

}  // namespace ilium
