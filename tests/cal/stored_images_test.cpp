// Images that the first release wrote from text which it alone accepted or ran.
#include "client.h"

namespace client {
namespace {

// It stores (1, 2, 3, 4) in uav0, which is private with no length, and that with _x2_x4 in o0.
constexpr char kLenientImage[] =
#include "image-v1-lenient.bin.inc"
    ;

// After init_shared_registers, it stores (1, 2, 3, 4) in g[0].
constexpr char kSharedRegistersImage[] =
#include "image-v1-shared-registers.bin.inc"
    ;

CALimage openImage(std::string_view bytes) {
  CALimage image = nullptr;
  OK(calImageRead(&image, bytes.data(), static_cast<CALuint>(bytes.size())));
  return image;
}

/// Of an image with one object, as docs/api.md lays it out.
std::string textOfImage(std::string_view bytes) { return std::string(bytes.substr(32)); }

ON_EVERY_DEVICE(StoredImages);

TEST_P(StoredImages, TextThatIsNowRefusedKeepsItsMeaning) {
  const std::string_view bytes(kLenientImage, sizeof kLenientImage - 1);
  const Buffer output = allocate(1), uav = allocate(1);
  load(openImage(bytes)).bind("o0", output).bind("uav0", uav).run(1);
  EXPECT_EQ(output.read<float>(4), (Floats{4, 8, 12, 16}));
  EXPECT_EQ(uav.read<float>(4), (Floats{1, 2, 3, 4}));

  EXPECT_THAT([&] { compile(textOfImage(bytes)); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("error:")));
}

TEST_P(StoredImages, InitSharedRegistersNeedsNoConstants) {
  const std::string_view bytes(kSharedRegistersImage, sizeof kSharedRegistersImage - 1);
  const Buffer output = allocate(1);
  load(openImage(bytes)).bind("g[]", output).runGrid(1, 1);
  EXPECT_EQ(output.read<float>(4), (Floats{1, 2, 3, 4}));

  EXPECT_THAT([&] { load(textOfImage(bytes)).bind("g[]", output).runGrid(1, 1); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("bound to 'cb0'")));
}

TEST_P(StoredImages, InitSharedRegistersUsesConstantsThatAreBound) {
  const Buffer output = allocate(1), range = allocate(1);
  load(openImage({kSharedRegistersImage, sizeof kSharedRegistersImage - 1}))
      .bind("g[]", output)
      .bind("cb0", range.write(Words{0, 1, 7, 0}))
      .runGrid(1, 1);
  load("il_cs dcl_shared_temp sr1 mov g[0], sr0 end").bind("g[]", output).runGrid(1, 1);
  EXPECT_EQ(output.read<uint32_t>(4), (Words{~0U, 7, ~0U, ~0U}));
}

}  // namespace
}  // namespace client
