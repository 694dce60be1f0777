// Saved images, through calImageRead.
#include <CAL/calcl.h>

#include "fuzz/fuzzing.h"

namespace ilium::fuzz {
namespace {

/// What reading the image and writing it gives; empty if it is refused.
std::string rewritten(std::string_view file) {
  CALimage image = nullptr;
  if (calImageRead(&image, file.data(), file.size()) != CAL_RESULT_OK) {
    requireNoInternalError(calGetErrorString());
    return {};
  }
  CALuint size = 0;
  require(calclImageGetSize(&size, image) == CAL_RESULT_OK, "the image has a size");
  std::string saved(size, '\0');
  require(calclImageWrite(saved.data(), size, image) == CAL_RESULT_OK, "the image can be saved");
  require(calImageFree(image) == CAL_RESULT_OK, "the image can be freed");
  return saved;
}

}  // namespace

void tryInput(std::string_view input) {
  calInit();
  rewritten(input);
  const std::string saved = rewritten(resealed(input));
  if (!saved.empty()) require(rewritten(saved) == saved, "a saved image opens whole");
}

}  // namespace ilium::fuzz
