// .npy files, as far as the elements that `ilium run` could bind.
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "cli/array_files.h"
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
  const TemporaryFile file;
  std::ofstream(file.path, std::ios::binary) << input;
  binding::Argument argument;
  cli::loadFile(file.path, {.name = "i0"}, argument);
  const binding::Array& array = *argument.array;
  const auto form = static_cast<il::SlotForm>(input.size() % 3);
  const binding::Layout layout = layoutOf(array, array.scalar, form, {}, {});
  require(layout.size.elements() * layout.channels == array.count(), "its elements hold the array");
}

}  // namespace ilium::fuzz
