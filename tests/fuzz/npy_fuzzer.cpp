// .npy files, as far as a resource that `ilium run` could bind.
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "cli/array.h"
#include "fuzz/fuzzing.h"

namespace ilium::fuzz {
namespace {

struct TemporaryFile {
  ~TemporaryFile() { unlink(path.c_str()); }
  std::string path =
      std::filesystem::temp_directory_path() / fmt::format("ilium-fuzz-{}.npy", getpid());
};

}  // namespace

void tryInput(std::string_view input) {
  static const auto device = runtime::Device::open("reference");
  const TemporaryFile file;
  std::ofstream(file.path, std::ios::binary) << input;
  const il::KernelFacts kernel{.usesDoubles = input.size() % 2 == 0};
  const auto form = static_cast<il::SlotForm>(input.size() / 2 % 3);
  const cli::Array array = cli::loadArray(file.path, {*device, kernel, "i0", form});
  require(array.layout.bytes() <= array.resource->bytes(), "the resource holds the array");
}

}  // namespace ilium::fuzz
