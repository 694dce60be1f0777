#include "fuzz/fuzzing.h"

using namespace ilium;

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  setEnvironmentVariable("ILIUM_DEVICES", "cpu,reference");
  setEnvironmentVariable("ILIUM_TIMEOUT", "0.05");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    fuzz::tryInput({reinterpret_cast<const char*>(data), size});
  } catch (const Error& error) {
    fuzz::requireNoInternalError(error.what());
  }
  return 0;
}
