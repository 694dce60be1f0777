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

/// A line for each element that is read by a constant index.
void addConstantWords(const binding::Parameter& parameter,
                      std::vector<std::vector<std::string>>& rows) {
  const std::vector<std::string_view> types = parameter.wordTypes();
  for (size_t first = 0; first < types.size(); first += 4) {
    std::string words;
    for (size_t word = first; word < std::min(first + 4, types.size()); ++word) {
      if (types[word] == "unused") continue;
      words += fmt::format("{}{} {}", words.empty() ? "" : ", ", "xyzw"[word % 4], types[word]);
    }
    if (!words.empty()) rows.push_back({fmt::format("{}[{}]", parameter.name, first / 4), words});
  }
}

}  // namespace

int describeKernel(const std::string& path, bool json) {
  const binding::Kernel kernel = readKernel(path);
  const il::Program* program = kernel.program.get();
  if (json) {
    printJson(kernel);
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

  std::vector<std::vector<std::string>> rows = {
      {"Name", "Use", "Type", "A thread touches", "Kind"}};
  std::vector<std::vector<std::string>> constants;
  for (const binding::Parameter& parameter : kernel.signature.parameters) {
    const il::Slot& slot = parameter.slot;
    const bool isUsed = slot.read || slot.written;
    const bool isInternal = parameter.form == SlotForm::Internal;
    rows.push_back(
        {slot.kind == il::SlotKind::SharedRegisters ? "" : parameter.name, useOf(*program, slot),
         isUsed ? parameter.describeType(kernel.signature.parameters) : "",
         isUsed && !isInternal ? parameter.describeFootprint() : "",
         describeSlot(*program, slot) + (isInternal ? ", which the device supplies" : "")});
    if (parameter.isConstant()) addConstantWords(parameter, constants);
  }
  printColumns(rows);
  if (!constants.empty()) fmt::print("\n");
  printColumns(constants);
  return 0;
}

}  // namespace ilium::cli
