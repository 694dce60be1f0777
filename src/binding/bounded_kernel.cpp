#include "binding/bounded_kernel.h"

#include <set>

#include "il/limits.h"

namespace ilium::binding {
namespace {

il::Source wordOf(const il::Register& reg, il::Selector word = il::Selector::X) {
  return {.reg = reg, .swizzle = {word, word, word, word}};
}

/// Hands out the r# that a kernel does not name.
class FreeRegisters {
 public:
  explicit FreeRegisters(const il::Program& program) {
    const auto note = [&](const il::Register& reg) {
      if (reg.file == il::RegisterFile::Temp) used_.insert(reg.number);
      if (reg.index && reg.index->file == il::RegisterFile::Temp) used_.insert(reg.index->number);
    };
    forEachInstruction(program, [&](const il::Instruction& instruction) {
      if (instruction.destination) note(instruction.destination->reg);
      for (const il::Source& source : instruction.sources) note(source.reg);
    });
  }

  il::Register take() {
    while (used_.contains(next_)) ++next_;
    return {.number = next_++};
  }

 private:
  std::set<uint32_t> used_;
  uint32_t next_ = 0;
};

il::Program withBounds(const il::Program& original, const SpareEffects& effects, uint32_t buffer) {
  using enum il::Opcode;
  il::Program copy = original;
  copy.main.clear();
  copy.declarations.constantBuffers[buffer] = 1;
  const il::Register bounds = {.file = il::RegisterFile::Constant, .number = buffer};
  FreeRegisters registers(original);
  const il::Register test = registers.take();
  const auto add = [&](il::Opcode opcode, std::optional<il::Register> result,
                       std::vector<il::Source> sources) {
    il::Instruction instruction = {.opcode = opcode, .sources = std::move(sources)};
    if (result) instruction.destination = {*result};
    copy.main.push_back(std::move(instruction));
  };
  const auto literal = [&](uint32_t bits) {
    copy.literals.push_back({bits});
    return wordOf({.file = il::RegisterFile::Literal,
                   .number = static_cast<uint32_t>(copy.literals.size() - 1)});
  };

  if (effects.canEndEarly) {
    add(ULt, test, {wordOf({.file = il::RegisterFile::AbsoluteIdFlat}), wordOf(bounds)});
    add(RetZ, {}, {wordOf(test)});
  }
  std::map<const il::Instruction*, il::Register> addresses;
  for (const auto& [atomic, source] : effects.atomics) {
    if (!addresses.contains(source.load)) addresses[source.load] = registers.take();
  }
  for (const il::Instruction& instruction : original.main) {
    if (const auto kept = addresses.find(&instruction); kept != addresses.end()) {
      add(IAdd, kept->second, {instruction.sources[0], literal(0)});
    }
    const auto guarded = effects.atomics.find(&instruction);
    if (guarded == effects.atomics.end()) {
      copy.main.push_back(instruction);
      continue;
    }
    const DataSource& source = guarded->second;
    add(IAdd, test, {wordOf(addresses.at(source.load)), literal(source.offset)});
    add(ULt, test, {wordOf(test), wordOf(bounds, il::Selector::Y)});
    add(IfNz, {}, {wordOf(test)});
    copy.main.push_back(instruction);
    add(EndIf, {}, {});
  }
  return copy;
}

}  // namespace

BoundedKernel::BoundedKernel(const il::Program& original, SpareEffects effects)
    : effects_(std::move(effects)) {
  for (uint32_t number = 0; number < il::kMaxConstantBuffers; ++number) {
    if (!original.declarations.constantBuffers.contains(number)) boundsBuffer_ = number;
  }
}

std::shared_ptr<runtime::Program> BoundedKernel::program(const runtime::Program& original) const {
  std::call_once(made_, [&] {
    program_ = std::make_shared<runtime::Program>(std::make_shared<const il::Program>(withBounds(
                                                      original.parsed(), effects_, *boundsBuffer_)),
                                                  original.math());
  });
  return program_;
}

}  // namespace ilium::binding
