// The saved form of an image. Numbers are little-endian words:
//   "IliumImg", version, size of the whole, CRC-32 of all that follows, count of objects,
//   and for each object its target, the length of its IL and the IL.
#include <zlib.h>

#include "cal/common/call.h"
#include "cal/common/image.h"

namespace ilium::cal {
namespace {

constexpr std::string_view kMagic = "IliumImg";
constexpr uint32_t kFormatVersion = 1;
constexpr size_t kHeaderBytes = kMagic.size() + 3 * sizeof(uint32_t);

uint32_t checksum(std::string_view bytes) {
  return static_cast<uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

void appendWord(std::string& bytes, uint64_t word) {
  if (word > UINT32_MAX) fail(ErrorKind::NotSupported, "the image would exceed 4 GiB");
  for (unsigned shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(word >> shift);
}

[[noreturn]] void failDamaged(const char* how) {
  fail(ErrorKind::InvalidArgument, "the image is damaged: {}", how);
}

std::string_view take(std::string_view& bytes, size_t count) {
  if (count > bytes.size()) failDamaged("it is cut short");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

uint32_t takeWord(std::string_view& bytes) {
  uint32_t word = 0;
  for (const char byte : take(bytes, sizeof word)) {
    word = word >> 8 | uint32_t{static_cast<uint8_t>(byte)} << 24;
  }
  return word;
}

}  // namespace

std::string serialize(const Image& image) {
  std::string body;
  appendWord(body, image.size());
  for (const auto& object : image) {
    appendWord(body, object->target);
    appendWord(body, object->source.size());
    body += object->source;
  }
  std::string bytes(kMagic);
  appendWord(bytes, kFormatVersion);
  appendWord(bytes, kHeaderBytes + body.size());
  appendWord(bytes, checksum(body));
  return bytes + body;
}

Image deserialize(std::string_view bytes) {
  if (!bytes.starts_with(kMagic)) {
    refuse(
        CAL_RESULT_NOT_SUPPORTED, "{}; compile the kernel's IL with calclCompile",
        bytes.starts_with("\177ELF")
            ? "this image is from AMD's compiler and holds machine code, which Ilium does not run"
            : "this is not an image that Ilium wrote");
  }
  take(bytes, kMagic.size());
  if (const uint32_t version = takeWord(bytes); version != kFormatVersion) {
    refuse(CAL_RESULT_NOT_SUPPORTED, "the image has format version {}, and this Ilium reads {}",
           version, kFormatVersion);
  }
  const uint32_t size = takeWord(bytes);
  const uint32_t expected = takeWord(bytes);
  std::string_view body = take(bytes, size - kHeaderBytes);
  if (checksum(body) != expected) failDamaged("its checksum is wrong");
  Image image;
  for (uint32_t count = takeWord(body); count > 0; --count) {
    const uint32_t target = takeWord(body);
    const uint32_t length = takeWord(body);
    image.push_back(Object::compile(std::string(take(body, length)), target));
  }
  if (image.empty()) failDamaged("it holds no kernel");
  return image;
}

}  // namespace ilium::cal
