#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/kernel_file.h"
#include "cli/launch_shape.h"
#include "cli/slot_description.h"
#include "cli/terminal.h"

namespace ilium::cli {
namespace {

const char* useOf(const il::Program& program, const il::Slot& slot) {
  if (slot.kind == il::SlotKind::Uav && program.declarations.isPrivateUav(slot.number))
    return "private";
  if (slot.written) return slot.read ? "read and written" : "written";
  return slot.read ? "read" : "unused";
}

}  // namespace

int describeKernel(const std::string& path, bool json) {
  const std::shared_ptr<const il::Program> program = loadKernel(path);
  if (json) {
    printJson(*program);
    return 0;
  }

  std::string kind = "a pixel kernel";
  if (program->kind == il::KernelKind::Compute) {
    const auto& group = program->declarations.groupSize;
    kind = group ? fmt::format("a compute kernel with groups of {}", showExtent(*group))
                 : "a compute kernel whose group size is chosen at launch";
  }
  fmt::print("{}: {}\n", styled(stdout, Style::Bold, path), kind);

  const KernelFacts facts = factsOf(*program);
  std::string size = counted(facts.instructions, "instruction") + ", " +
                     counted(facts.temporaries, "temporary register");
  const auto mention = [&](size_t count, std::string_view noun, std::string_view rest = "") {
    if (count > 0) size += fmt::format(", {}{}", counted(count, noun), rest);
  };
  mention(program->functions.size(), "function");
  mention(facts.indexedElements, "indexed element");
  mention(facts.ldsBytes, "byte", " of LDS");
  fmt::print("{}{}\n\n", size, facts.usesDoubles ? ", doubles" : "");

  std::vector<std::vector<std::string>> rows;
  for (const il::Slot& slot : il::interfaceOf(*program).slots) {
    const bool internal = formOf(*program, slot) == SlotForm::Internal;
    rows.push_back(
        {internal ? "" : slot.name(), useOf(*program, slot),
         describeSlot(*program, slot) + (internal ? ", which the device supplies" : "")});
  }
  printColumns(rows);
  return 0;
}

}  // namespace ilium::cli
