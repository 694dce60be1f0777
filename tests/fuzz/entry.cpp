#include "fuzz/fuzzing.h"

using namespace ilium;

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  setEnvironmentVariable("ILIUM_DEVICES", "cpu,reference");
  setEnvironmentVariable("ILIUM_TIMEOUT", "0.05");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  if (input.find("internal") != input.npos) return -1;  // A message that quotes it would mislead.
  try {
    fuzz::tryInput(input);
  } catch (const Error& error) {
    fuzz::requireNoInternalError(error.what());
  }
  return 0;
}
