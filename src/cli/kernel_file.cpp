#include "cli/kernel_file.h"

#include <set>

#include "cli/terminal.h"
#include "il/limits.h"
#include "il/opcodes.h"
#include "il/parser.h"
#include "support/file.h"
#include "support/thread.h"

namespace ilium::cli {
namespace {

using il::SlotKind;

bool usesType(const il::OpcodeInfo& info, il::Type type) {
  bool used = info.result.type == type;
  for (const il::SourceInfo& source : info.sources) used |= source.type == type;
  return used;
}

SlotForm formOf(il::Dimensions dimensions) {
  using enum il::Dimensions;
  return dimensions == Buffer || dimensions == OneD || dimensions == OneDArray ? SlotForm::Row
                                                                               : SlotForm::Image;
}

const il::BufferDeclaration& bufferOf(const il::Program& program, const il::Slot& slot) {
  const il::Declarations& declared = program.declarations;
  return (slot.kind == SlotKind::Uav ? declared.uavs : declared.srvs).at(slot.number);
}

}  // namespace

il::Program parseKernelFile(const std::string& path, std::vector<il::Diagnostic>& warnings,
                            std::string* text) {
  std::string contents = InputFile(path).readRest(il::kMaxSourceBytes);
  il::Program program;
  runOnLargeStack([&] { program = il::parse(contents, path, &warnings); });
  if (text != nullptr) *text = std::move(contents);
  return program;
}

std::shared_ptr<const il::Program> loadKernel(const std::string& path, std::string* text) {
  std::vector<il::Diagnostic> warnings;
  auto program = std::make_shared<const il::Program>(parseKernelFile(path, warnings, text));
  printDiagnostics(warnings);
  return program;
}

KernelFacts factsOf(const il::Program& program) {
  KernelFacts facts;
  std::set<uint32_t> temporaries;
  const auto count = [&](const il::Body& body) {
    facts.instructions += body.size();
    for (const il::Instruction& instruction : body) {
      const il::OpcodeInfo& info = il::infoOf(instruction.opcode);
      facts.usesDoubles |= usesType(info, il::Type::Double);
      facts.uses64BitIntegers |= usesType(info, il::Type::Int64);
      const auto& destination = instruction.destination;
      if (destination && destination->reg.file == il::RegisterFile::Temp) {
        temporaries.insert(destination->reg.number);
      }
    }
  };
  count(program.main);
  for (const auto& [label, body] : program.functions) count(body);
  facts.temporaries = temporaries.size();
  const il::Declarations& declared = program.declarations;
  for (const auto& [id, elements] : declared.indexedTemps) facts.indexedElements += elements;
  for (const auto& [id, lds] : declared.lds) facts.ldsBytes += lds.bytes;
  const auto [x, y, z] =
      declared.groupSize.value_or(il::Extent{declared.maxGroupThreads.value_or(0), 1, 1});
  facts.ldsBytes += size_t{4} * declared.ldsWordsPerThread * x * y * z;
  return facts;
}

SlotForm formOf(const il::Program& program, const il::Slot& slot) {
  switch (slot.kind) {
    case SlotKind::Input: return formOf(program.declarations.resources.at(slot.number).dimensions);
    case SlotKind::Output: return SlotForm::Image;
    case SlotKind::Constant:
    case SlotKind::Global: return SlotForm::Memory;
    case SlotKind::Uav:
    case SlotKind::Srv: {
      const il::BufferDeclaration& buffer = bufferOf(program, slot);
      return buffer.kind == il::BufferKind::Typed ? formOf(buffer.dimensions) : SlotForm::Memory;
    }
    default: return SlotForm::Internal;
  }
}

std::string describeSlot(const il::Program& program, const il::Slot& slot) {
  const char* dimensions = formOf(program, slot) == SlotForm::Row ? "1D" : "2D";
  switch (slot.kind) {
    case SlotKind::Input: return fmt::format("{} input", dimensions);
    case SlotKind::Output: return "output";
    case SlotKind::Constant:
      return "constant buffer of " +
             counted(program.declarations.constantBuffers.at(slot.number), "element");
    case SlotKind::Global: return "global buffer";
    case SlotKind::Gds: return "global data share";
    case SlotKind::AppendCounters: return "append counters";
    case SlotKind::SharedRegisters: return "shared registers";
    case SlotKind::Uav:
    case SlotKind::Srv: break;
  }
  const il::BufferDeclaration& buffer = bufferOf(program, slot);
  const char* view = slot.kind == SlotKind::Uav ? "UAV" : "SRV";
  if (buffer.kind == il::BufferKind::Typed) return fmt::format("typed {} {}", dimensions, view);
  if (buffer.kind == il::BufferKind::Structured) {
    return fmt::format("structured {} with a stride of {} bytes", view, buffer.stride);
  }
  return fmt::format("{} {}", buffer.kind == il::BufferKind::Arena ? "arena" : "raw", view);
}

}  // namespace ilium::cli
