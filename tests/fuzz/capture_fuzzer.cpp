// Captured launches: decoded, then run on the CPU and compared with the reference device.
#include "capture/replay.h"
#include "devices/registry.h"
#include "fuzz/fuzzing.h"

namespace ilium::fuzz {

void tryInput(std::string_view input) {
  static const auto cpu = devices::openDevice("cpu");
  try {
    capture::decode(input, "the input");
  } catch (const Error& error) {
    requireNoInternalError(error.what());
  }
  const capture::Record record = capture::decode(resealed(input), "the input");
  const std::string saved = capture::encode(record);
  require(capture::encode(capture::decode(saved, "the copy")) == saved, "a capture opens whole");
  for (const capture::Output& output : capture::replay(record, "fuzz.il", cpu).outputs) {
    require(output.comparison.differing == 0, "the CPU agrees with the reference device");
  }
}

}  // namespace ilium::fuzz
