#include "platform/build_id.h"

#include <link.h>

#include <span>

// The linker's name for the start of this library.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[];

namespace ilium {
namespace {

std::string_view findInNotes(const char* note, const char* end, size_t alignment) {
  const auto padded = [&](size_t bytes) { return (bytes + alignment - 1) / alignment * alignment; };
  while (note + sizeof(ElfW(Nhdr)) <= end) {
    const auto& header = *reinterpret_cast<const ElfW(Nhdr)*>(note);
    const std::string_view owner(note + sizeof header, header.n_namesz);
    const char* contents = note + padded(sizeof header + header.n_namesz);
    if (header.n_type == NT_GNU_BUILD_ID && owner.starts_with(ELF_NOTE_GNU)) {
      return {contents, header.n_descsz};
    }
    note = contents + padded(header.n_descsz);
  }
  return {};
}

}  // namespace

// The loader's own list of libraries has a lock, which the child of a fork may find held.
std::string_view buildId() {
  const auto& file = *reinterpret_cast<const ElfW(Ehdr)*>(__ehdr_start);
  const auto* first = reinterpret_cast<const ElfW(Phdr)*>(__ehdr_start + file.e_phoff);
  for (const auto& segment : std::span(first, file.e_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const char* notes = __ehdr_start + segment.p_vaddr;
    const std::string_view id =
        findInNotes(notes, notes + segment.p_memsz, segment.p_align == 8 ? 8 : 4);
    if (!id.empty()) return id;
  }
  return {};
}

}  // namespace ilium
