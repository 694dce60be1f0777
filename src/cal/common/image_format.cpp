// The saved form of an image: in an envelope, the count of objects, and for each its target and IL.
#include "cal/common/call.h"
#include "cal/common/image.h"
#include "support/envelope.h"

namespace ilium::cal {
namespace {

constexpr Envelope kEnvelope = {.magic = "IliumImg", .version = 1};

}  // namespace

std::string serialize(const Image& image) {
  ByteWriter body;
  body.writeCount(image.size());
  for (const auto& object : image) body(object->target, object->source);
  return kEnvelope.seal(body.bytes());
}

Image deserialize(std::string_view bytes) {
  if (!bytes.starts_with(kEnvelope.magic)) {
    refuse(
        CAL_RESULT_NOT_SUPPORTED, "{}; compile the kernel's IL with calclCompile",
        bytes.starts_with("\177ELF")
            ? "this image is from AMD's compiler and holds machine code, which Ilium does not run"
            : "this is not an image that Ilium wrote");
  }
  ByteReader body = kEnvelope.open(bytes, "the image");
  Image image;
  for (auto count = body.read<uint32_t>(); count > 0; --count) {
    const auto target = body.read<CALuint>();
    image.push_back(Object::compile(body.read<std::string>(), target, runtime::Origin::Stored));
  }
  if (image.empty()) body.failDamaged("it holds no kernel");
  return image;
}

}  // namespace ilium::cal
