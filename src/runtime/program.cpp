#include "runtime/program.h"

#include <algorithm>
#include <chrono>

#include "il/parser.h"
#include "platform/fork.h"
#include "platform/thread.h"
#include "runtime/output_coverage.h"
#include "support/log.h"

namespace ilium::runtime {
namespace {

/// Only a client that keeps changing border colours or group sizes gets near this.
constexpr size_t kMaxVariants = 256;

bool isBoundByHost(const il::Slot& slot) { return slot.kind < il::SlotKind::Gds; }

bool hasLoop(const il::Program& program) {
  bool found = false;
  il::forEachInstruction(program, [&](const il::Instruction& instruction) {
    found |= instruction.opcode == il::Opcode::EndLoop;
  });
  return found;
}

}  // namespace

struct Program::Variant {
  std::shared_ptr<devices::Device> device;
  il::Specialization specialization;
  PerProcess<std::mutex> compiling;
  std::shared_ptr<const devices::Kernel> kernel;
};

std::shared_ptr<Program> Program::compile(std::string_view text, const std::string& fileName,
                                          std::optional<MathMode> math,
                                          std::vector<il::Diagnostic>* warnings, Origin origin) {
  std::shared_ptr<Program> program;
  runOnLargeStack([&] {
    std::vector<il::Diagnostic> found;
    auto parsed = std::make_shared<const il::Program>(origin == Origin::Stored
                                                          ? il::parseStored(text, fileName, &found)
                                                          : il::parse(text, fileName, &found));
    for (const il::Diagnostic& warning : found) {
      log(LogLevel::Warning, "{}:{}:{}: {}", parsed->fileName, warning.location.line,
          warning.location.column, warning.message);
    }
    if (warnings != nullptr) *warnings = std::move(found);
    program = std::make_shared<Program>(std::move(parsed),
                                        math ? *math : Configuration::fromEnvironment().math());
  });
  return program;
}

Program::Program(std::shared_ptr<const il::Program> parsed, MathMode math)
    : parsed_(std::move(parsed)),
      interface_(il::interfaceOf(*parsed_)),
      math_(math),
      alwaysWritten_(alwaysWrittenOutputs(*parsed_)),
      maySweepInput_(hasLoop(*parsed_) && std::ranges::count(interface_.slots, il::SlotKind::Input,
                                                             &il::Slot::kind) != 0) {}

std::optional<size_t> Program::findSlot(std::string_view name) const {
  for (size_t index = 0; index < interface_.slots.size(); ++index) {
    const il::Slot& slot = interface_.slots[index];
    if (isBoundByHost(slot) && slot.name() == name) return index;
  }
  return std::nullopt;
}

std::string Program::slotNames() const {
  std::string names;
  for (const il::Slot& slot : interface_.slots) {
    if (isBoundByHost(slot)) names += (names.empty() ? "" : ", ") + slot.name();
  }
  return names.empty() ? "nothing to bind" : names;
}

bool Program::isFormatted(const il::Slot& slot) const {
  if (slot.kind == il::SlotKind::Input || slot.kind == il::SlotKind::Output) return true;
  if (slot.kind != il::SlotKind::Uav) return false;
  const auto& uavs = parsed_->declarations.uavs;
  const auto declaration = uavs.find(slot.number);
  return declaration != uavs.end() && declaration->second.kind == il::BufferKind::Typed;
}

std::shared_ptr<const devices::Kernel> Program::variant(const Device& device,
                                                        const il::Specialization& specialization) {
  std::shared_ptr<Variant> variant;
  {
    const std::lock_guard lock(mutex_);
    const auto found = std::find_if(variants_.rbegin(), variants_.rend(), [&](const auto& known) {
      return known->device == device.backend() && known->specialization == specialization;
    });
    if (found != variants_.rend()) {
      std::rotate(variants_.rbegin(), found, found + 1);
    } else {
      if (variants_.size() == kMaxVariants) variants_.erase(variants_.begin());
      auto fresh = std::make_shared<Variant>();
      fresh->device = device.backend();
      fresh->specialization = specialization;
      variants_.push_back(std::move(fresh));
    }
    variant = variants_.back();
  }
  const std::lock_guard lock(variant->compiling.get());
  if (!variant->kernel) {
    const auto start = std::chrono::steady_clock::now();
    runOnLargeStack([&] { variant->kernel = variant->device->compile(parsed_, specialization); });
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    log(LogLevel::Debug, "compiled a variant of {} for {} in {:.1f} ms", parsed_->fileName,
        device.info().name, time.count());
  }
  return variant->kernel;
}

void Program::dropVariants() {
  std::vector<std::shared_ptr<Variant>> dropped;  // They end after the lock, as that joins threads.
  const std::lock_guard lock(mutex_);
  dropped.swap(variants_);
}

std::string Program::disassemble(const Device& device) const {
  il::Specialization typical;
  typical.math = math_;
  for (const il::Slot& slot : interface_.slots) {
    typical.slots.push_back(
        {.hostCopy = slot.kind == il::SlotKind::Constant && slot.read && device.info().discrete});
  }
  if (parsed_->kind == il::KernelKind::Compute) {
    const il::Declarations& declared = parsed_->declarations;
    typical.groupSize = declared.groupSize.value_or(
        il::Extent{declared.maxGroupThreads.value_or(il::kWavefrontSize), 1, 1});
  }
  std::string code;
  runOnLargeStack([&] { code = device.backend()->disassemble(*parsed_, typical); });
  return code;
}

}  // namespace ilium::runtime
