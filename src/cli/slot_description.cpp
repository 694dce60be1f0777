#include "cli/slot_description.h"

#include "cli/terminal.h"
#include "il/facts.h"

namespace ilium::cli {

using il::SlotForm;
using il::SlotKind;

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
  if (buffer.kind == il::BufferKind::Private) {
    return fmt::format("private UAV of {} for each thread; nothing is bound to it",
                       counted(buffer.bytes, "byte"));
  }
  if (buffer.kind == il::BufferKind::Structured) {
    return fmt::format("structured {} with a stride of {} bytes", view, buffer.stride);
  }
  return fmt::format("{} {}", buffer.kind == il::BufferKind::Arena ? "arena" : "raw", view);
}

}  // namespace ilium::cli
