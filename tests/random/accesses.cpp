#include "random/accesses.h"

#include <algorithm>
#include <bit>

#include "il/keywords.h"
#include "il/validator.h"

namespace ilium::random {
namespace {

using il::Access, il::BufferKind, il::Instruction, il::ComponentWrite, il::Opcode, il::OpcodeInfo,
    il::Space, il::Type;

il::Source temporary(uint32_t number) { return {{.number = number}}; }

std::string_view ownerOf(const Buffer& buffer) {
  return buffer.space == Space::Lds ? "r20.y" : "r20.x";
}

/// Writes one component of a temporary with an address in any of the forms that back ends tell
/// apart: uniform, affine in the position, moving with a loop, scattered, or wild. Most are below
/// `limit`.
void writeFreeAddress(Writer& w, std::string_view component, std::string_view position,
                      uint32_t limit, uint32_t unit) {
  Dice& dice = w.dice;
  const uint32_t kind = dice.below(100);
  if (kind < 45) {
    const std::string steps =
        w.literal({unit * dice.pick({1, 1, 1, 1, 2, 3, -1}),
                   dice.percent(5) ? dice.pick({0x7FFFFFF8U, 0xFFFFFFF0U, 0x0FFFFFFCU})
                                   : unit * dice.between(-3, 6),
                   unit, 0});
    w.line("imad {0}, {1}, {2}.x, {2}.y", component, position, steps);
    if (!w.counters.empty() && dice.percent(50))
      w.line("imad {0}, r{1}.x, {2}.z, {0}", component, dice.pick(w.counters), steps);
    if (dice.percent(15)) w.line("imad {0}, cb1[0].x, {1}.z, {0}", component, steps);
    return;
  }
  const std::string value = kind < 65 ? w.uniformInteger() : w.varyingInteger();
  w.line("iand {}, {}, {}", component, value,
         w.integer(kind < 90 ? std::bit_ceil(limit) - 1 : UINT32_MAX));
}

/// Fills `address` for an access by `owner` within one of its cells.
void writeOwnedAddress(Writer& w, const Buffer& buffer, uint32_t address, std::string_view owner,
                       bool scalar) {
  Dice& dice = w.dice;
  const std::string cell =
      dice.percent(70) ? w.integer(dice.below(kCellsPerThread)) : w.varyingInteger();
  w.line("iand r{}.y, {}, {}", address, cell, w.integer(kCellsPerThread - 1));

  const BufferKind kind = buffer.declaration.kind;
  const uint32_t owners = buffer.space == Space::Lds ? w.plan.groupThreads() : w.plan.threads();
  const uint32_t unit = kind == BufferKind::Typed ? 1 : buffer.cellBytes;
  const uint32_t within =
      kind == BufferKind::Typed || dice.percent(50) ? 0 : dice.below(scalar ? unit : 4);
  const std::string steps =
      w.literal(kind == BufferKind::Structured ? il::Bits4{1, unit, within, 0}
                : buffer.interleaved           ? il::Bits4{unit, unit * owners, within, 0}
                                     : il::Bits4{unit * kCellsPerThread, unit, within, 0});
  w.line("imad r{0}.y, r{0}.y, {1}.y, {1}.z", address, steps);
  w.line("imad r{0}.x, {1}, {2}.x, r{0}.{3}", address, owner, steps,
         kind == BufferKind::Structured ? '0' : 'y');
  if (dice.percent(8)) {
    // A structure's index is multiplied modulo 2^32, so a larger one could reach another's cell.
    const uint32_t wild = kind == BufferKind::Structured
                              ? 0x01000000
                              : dice.pick({0x10000000U, 0x7FFFFFF0U, 0x80000000U, 0xFFFFFFF0U});
    const std::string condition = w.varyingInteger();
    w.line("cmov_logical r{0}.x, {1}, r{0}.x, {2}", address, condition, w.integer(wild));
  }
  if (kind != BufferKind::Typed) return;
  if (buffer.declaration.dimensions != il::Dimensions::TwoD)
    return w.line("mov r{}.y, r0.0", address);
  w.line("udiv r{0}.y, r{0}.x, {1}", address, w.integer(buffer.units));
  w.line("umod r{0}.x, r{0}.x, {1}", address, w.integer(buffer.units));
}

/// Returns a temporary with the address in x, and the row or the offset in a structure in y.
uint32_t writeAddress(Writer& w, const Buffer& buffer, Sharing sharing, bool scalar) {
  const uint32_t address = w.scratch();
  if (sharing == Sharing::Owned) {
    writeOwnedAddress(w, buffer, address, ownerOf(buffer), scalar);
    return address;
  }
  const BufferKind kind = buffer.declaration.kind;
  const bool inBytes = kind != BufferKind::Structured && kind != BufferKind::Typed;
  const bool hasRows = buffer.rows > 1 || buffer.space == Space::Resource;
  const std::string_view position = w.dice.percent(20) ? "r23.x"
                                    : hasRows          ? "r21.x"
                                                       : ownerOf(buffer);
  writeFreeAddress(w, fmt::format("r{}.x", address), position, buffer.units,
                   inBytes ? w.dice.pick({1, 4, 4, 16, 16}) : 1);
  if (kind == BufferKind::Structured) {
    w.line("mov r{}.y, {}", address, w.integer(w.dice.below(buffer.declaration.stride)));
  } else if (hasRows && w.dice.percent(70)) {
    w.line("mov r{}.y, r21.y", address);
  } else if (hasRows) {
    writeFreeAddress(w, fmt::format("r{}.y", address), "r21.y", buffer.rows, 1);
  }
  if (kind == BufferKind::Typed && w.dice.percent(4))
    w.line("iand r{}.z, r21.x, {}", address, w.integer(1));
  return address;
}

/// Returns a temporary with float coordinates, mostly formed as real kernels form them.
uint32_t writeCoordinates(Writer& w, const Buffer& buffer, bool normalized) {
  Dice& dice = w.dice;
  const uint32_t r = w.scratch();
  const uint32_t kind = dice.below(100);
  if (kind < 15) {
    w.line(Instruction{
        Opcode::Mov, {}, il::Destination{{.number = r}}, {w.source(Type::Float, Content::Floats)}});
    return r;
  }
  w.line("{} r{}, {}", dice.pick({"mov", "flr"}), r,
         kind < 30   ? "r24"
         : kind < 36 ? "r22.yxzw"
         : kind < 42 ? "r22.0yzw"
                     : "r22");
  auto apply = [&](std::string_view mnemonic, std::initializer_list<float> choices) {
    const float x = dice.pick(choices), y = dice.pick(choices);
    w.line("{0} r{1}.xy, r{1}, {2}", mnemonic, r, w.floats(x, y));
  };
  if (dice.percent(25))
    apply(dice.pick({"mul", "mul_ieee"}), {1, 1, 1, 2, 4, 0.5F, 0.25F, -1, 0.3F});
  if (dice.percent(40)) apply("add", {0, 0, 1, -1, 2, -5, 0.5F, -0.5F, 0.99999994F, 0.3F});
  if (dice.percent(4)) {
    // Beyond 2^23 sums round, so these need not cancel.
    const std::string large = w.floats(dice.pick({4194304.0F, 8388600.0F, 16777210.0F, 3e9F}), 0);
    w.line("add r{0}.xy, r{0}, {1}", r, large);
    if (dice.percent(80)) w.line("sub r{0}.xy, r{0}, {1}", r, large);
  }
  if (dice.percent(10)) w.line("add r{0}.xy, r{0}, cb0[{1}]", r, dice.below(kConstantElements));
  if (!w.counters.empty() && dice.percent(50)) {
    w.line("itof r{}.w, r{}.x", r, dice.pick(w.counters));
    w.line("add r{0}.{1}, r{0}, r{0}.w", r, dice.pick({'x', 'y'}));
  }
  if (normalized) {
    w.line("mul r{0}.xy, r{0}, {1}", r,
           w.floats(1 / static_cast<float>(buffer.units), 1 / static_cast<float>(buffer.rows)));
  }
  return r;
}

bool suits(const Buffer& buffer, const OpcodeInfo& info, const il::Declarations& declared) {
  if (buffer.space != info.space) return false;
  if (!il::hasFittingDeclaration({info.opcode, {.id = buffer.id}}, declared)) return false;
  const bool isAtomic = info.atomic != il::AtomicOp::None;
  if (isAtomic && buffer.declaration.kind == BufferKind::Typed && buffer.cellBytes != 4)
    return false;
  if (buffer.sharing == Sharing::Accumulated) return info.atomic == buffer.atomic;
  return buffer.sharing != Sharing::ReadOnly || info.access == Access::Load ||
         info.access == Access::Query;
}

/// An instruction that is complete but for its address, which is to be its first source.
Instruction draft(Writer& w, const OpcodeInfo& info, const Buffer& buffer) {
  const Content content =
      contentOf(info.result.type == Type::None ? Type::Data : info.result.type, buffer.content);
  Instruction instruction{info.opcode, w.suffixes(info, content)};
  if (info.allows(il::kId)) instruction.suffixes.id = buffer.id;
  if (info.result.shape == il::Shape::StoreMask) {
    instruction.destination = {{il::RegisterFile::Memory}, w.mask(info.result, content)};
  } else if (info.hasDestination()) {
    instruction.destination = w.destination(info.result, content);
  }
  for (unsigned i = 0; i < info.sourceCount(); ++i) {
    const Type type = info.sources[i].type;
    const bool isAddress = i == 0 && info.opcode != Opcode::LdsWriteVec;
    instruction.sources.push_back(isAddress ? il::Source{}
                                            : w.source(type, contentOf(type, buffer.content)));
  }
  return instruction;
}

bool isVector(const OpcodeInfo& info) {
  return info.result.shape == il::Shape::Vector || info.result.shape == il::Shape::StoreMask;
}

void setAddress(Instruction& instruction, const Buffer& buffer, uint32_t address) {
  const OpcodeInfo& info = il::infoOf(instruction.opcode);
  instruction.sources[0] = temporary(address);
  if (info.opcode == Opcode::LdsLoadVec || info.opcode == Opcode::LdsStoreVec) {
    instruction.sources[1] = temporary(address);
    instruction.sources[1].swizzle.fill(il::Selector::Y);
  }
  if (buffer.sharing != Sharing::Owned || buffer.declaration.kind == BufferKind::Typed ||
      !isVector(info))
    return;
  auto& mask = instruction.destination->mask;
  std::fill(mask.begin() + buffer.cellBytes / 4, mask.end(), ComponentWrite::Keep);
  if (std::ranges::count(mask, ComponentWrite::Result) == 0) mask[0] = ComponentWrite::Result;
}

void writeGuarded(Writer& w, const Buffer& buffer, const Instruction& instruction) {
  if (buffer.sharing != Sharing::OneThread) return w.line(instruction);
  const uint32_t test = w.scratch();
  w.line("ieq r{}.x, {}, {}", test, ownerOf(buffer), w.integer(buffer.thread));
  w.line("if_logicalnz r{}.x", test);
  w.line(instruction);
  w.line("endif");
}

void writeBufferAccess(Writer& w, const OpcodeInfo& info, const Buffer& buffer) {
  Instruction instruction = draft(w, info, buffer);
  il::Suffixes& suffixes = instruction.suffixes;
  suffixes.arena = info.allows(il::kArena) && buffer.declaration.kind == BufferKind::Arena;
  if (buffer.sharing == Sharing::Accumulated && instruction.destination)
    instruction.destination->reg = {.number = kSink};

  if (info.access == Access::Query) {
    if (!instruction.sources.empty())
      instruction.sources[0] =
          w.dice.percent(70) ? il::zeroSource() : w.source(Type::Int, Content::Integers);
    const Buffer& other = w.dice.pick(w.plan.buffers);
    suffixes.uav = other.space == Space::Uav &&
                   (info.opcode == Opcode::BufInfo || other.declaration.kind == BufferKind::Typed);
    if (suffixes.uav) suffixes.id = other.id;
  } else if (info.sources[0].type == Type::Float) {
    instruction.sources[0] =
        temporary(writeCoordinates(w, buffer, suffixes.normalized.value_or(buffer.normalized)));
  } else {
    const uint32_t address = writeAddress(w, buffer, buffer.sharing, !isVector(info));
    setAddress(instruction, buffer, address);
    if (info.atomic == il::AtomicOp::CompareExchange && w.dice.percent(60)) {
      // A random comparand would hardly ever match.
      const uint32_t old = w.scratch();
      const std::string_view space = info.mnemonic().substr(0, 3);
      Instruction read{il::findKeyword(fmt::format("{}_read_or", space))->opcode.value(),
                       suffixes,
                       il::Destination{{.number = old}},
                       {temporary(address), il::zeroSource()}};
      writeGuarded(w, buffer, read);
      instruction.sources[info.comparandSource] = temporary(old);
    }
  }
  writeGuarded(w, buffer, instruction);
}

/// `thread` matters only to a read.
void writeThreadLdsAccess(Writer& w, const OpcodeInfo& info, std::string_view thread,
                          bool exchange) {
  Instruction instruction = draft(w, info, {.content = Content::Integers});
  const uint32_t offset = 4 * w.dice.below(w.plan.ldsWordsPerThread / 4);
  if (w.dice.percent(20)) instruction.suffixes.ldsSharing = w.plan.ldsSharing;
  if (info.access == Access::Store) {
    instruction.suffixes.ldsOffset = offset;
  } else {
    const uint32_t address = w.scratch();
    w.line("mov r{}.x, {}", address, thread);
    w.line("mov r{}.y, {}", address, w.integer(offset));
    instruction.sources[0] = temporary(address);
    instruction.suffixes.neighborExchange = exchange;
  }
  w.line(instruction);
}

void writeFence(Writer& w) {
  const bool pixel = w.plan.kind == il::KernelKind::Pixel;
  w.line("fence{}", pixel ? w.dice.pick({"_memory", "_threads"})
                          : w.dice.pick({"_memory", "_gds", "_sr", "_mem_write_only"}));
}

}  // namespace

bool writeAccess(Writer& w, const OpcodeInfo& info) {
  if (info.opcode == Opcode::Fence) {
    writeFence(w);
  } else if (info.space == Space::SharedRegisters) {
    if (!w.plan.hasSharedRegisters) return false;
    w.line(Instruction{info.opcode});
  } else if (info.space == Space::ThreadLds) {
    if (w.plan.ldsWordsPerThread == 0) return false;
    writeThreadLdsAccess(w, info, "r20.y", false);
  } else if (info.space == Space::AppendCounter) {
    if (!w.plan.hasTrace) return false;
    // Counter 0 belongs to one thread, which can therefore trust what it gets.
    const uint32_t id = w.dice.percent(50) ? 0 : info.opcode == Opcode::AppendAlloc ? 1 : 2;
    const Buffer counter{
        Space::AppendCounter, id, {}, id == 0 ? Sharing::OneThread : Sharing::Accumulated};
    Instruction instruction = draft(w, info, counter);
    if (id != 0) instruction.destination->reg = {.number = kSink};
    writeGuarded(w, counter, instruction);
  } else {
    const il::Declarations declared = w.plan.declarations();
    std::vector<Buffer> fitting;
    std::ranges::copy_if(w.plan.buffers, std::back_inserter(fitting),
                         [&](const Buffer& buffer) { return suits(buffer, info, declared); });
    if (fitting.empty()) return false;
    writeBufferAccess(w, info, w.dice.pick(fitting));
  }
  return true;
}

bool writeWithGlobalOperand(Writer& w, Instruction instruction) {
  const auto global = std::ranges::find(w.plan.buffers, Space::None, &Buffer::space);
  if (global == w.plan.buffers.end() || instruction.sources.empty()) return false;
  const uint32_t address = writeAddress(w, *global, global->sharing, false);
  const uint32_t offset = w.dice.percent(70) ? 0 : w.dice.between(-2, 9);
  if (offset != 0) w.line("iadd r{0}.x, r{0}.x, {1}", address, w.integer(-offset));
  const il::Register element{
      il::RegisterFile::Global, 0, {{il::RegisterFile::Temp, address, 0}}, offset};

  const bool stores = global->sharing != Sharing::ReadOnly && w.dice.percent(55);
  if (stores) instruction.destination->reg = element;
  if (!stores || w.dice.percent(20))
    instruction.sources[w.dice.below(instruction.sources.size())].reg = element;
  writeGuarded(w, *global, instruction);
  return true;
}

void writeLdsExchange(Writer& w) {
  Dice& dice = w.dice;
  const Plan& plan = w.plan;
  const bool barrier = plan.meeting == Meeting::Barrier;
  auto meet = [&] {
    if (barrier) w.line("fence{}", dice.pick({"_threads_lds", "_threads", "_lds_memory_threads"}));
    if (plan.meeting == Meeting::WavefrontFence) w.line("fence_lds");
  };

  const uint32_t partner = w.scratch();
  const std::string step =
      dice.percent(30) ? w.varyingInteger() : w.integer(dice.pick({1, 2, 5, 16, 32, 63, -1}));
  w.line("{} r{}.x, r20.y, {}", dice.pick({"iadd", "ixor"}), partner, step);
  w.line("bfi r{0}.x, {1}, r{0}.x, r20.y", partner,
         w.integer(barrier ? std::bit_ceil(plan.groupThreads()) - 1 : il::kWavefrontSize - 1));
  const uint32_t inGroup = w.scratch();
  w.line("ult r{}.x, r{}.x, {}", inGroup, partner, w.integer(plan.groupThreads()));
  w.line("cmov_logical r{0}.x, r{1}.x, r{0}.x, r20.y", partner, inGroup);
  const std::string partnerLane = fmt::format("r{}.x", partner);

  // As in the last steps of a reduction, only some threads of the wavefront take part.
  const bool partial = !barrier && dice.percent(25);
  if (partial) {
    meet();
    w.line("ult r{}.y, r20.y, {}", inGroup, w.integer(dice.pick({8, 32, 48, 96})));
    w.line("if_logicalnz r{}.y", inGroup);
  }
  if (plan.ldsWordsPerThread != 0) {
    writeThreadLdsAccess(w, il::infoOf(Opcode::LdsWriteVec), "", false);
    meet();
    writeThreadLdsAccess(w, il::infoOf(Opcode::LdsReadVec), partnerLane,
                         plan.groupThreads() % 4 == 0 && dice.percent(30));
  } else {
    const Buffer& cells = *std::ranges::find(plan.buffers, Space::Lds, &Buffer::space);
    writeBufferAccess(w, il::infoOf(dice.pick({Opcode::LdsStore, Opcode::LdsStoreVec})), cells);
    meet();
    const OpcodeInfo& info = il::infoOf(dice.pick({Opcode::LdsLoad, Opcode::LdsLoadVec}));
    Instruction load = draft(w, info, cells);
    const uint32_t address = w.scratch();
    writeOwnedAddress(w, cells, address, partnerLane, !isVector(info));
    setAddress(load, cells, address);
    w.line(load);

    // Between barriers, what is otherwise only accumulated or private may be read by all.
    const Buffer& last = plan.buffers.back();
    if (barrier && last.sharing != Sharing::Owned) {
      Buffer open = last;
      open.sharing = Sharing::ReadOnly;
      writeBufferAccess(w, info, open);
    }
  }
  meet();
  if (partial) {
    w.line("endif");
    meet();
  }
}

}  // namespace ilium::random
