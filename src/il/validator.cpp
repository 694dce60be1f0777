#include "il/validator.h"

#include <algorithm>
#include <set>

#include "il/interface.h"
#include "il/keywords.h"
#include "il/limits.h"
#include "il/opcodes.h"
#include "il/spelling.h"

namespace ilium::il {
namespace {

Space spaceOf(const Instruction& instruction) {
  return instruction.suffixes.uav ? Space::Uav : infoOf(instruction.opcode).space;
}

Addressing addressingOf(const Instruction& instruction) {
  if (instruction.opcode == Opcode::ResInfo && instruction.suffixes.uav) return Addressing::Typed;
  return instruction.suffixes.arena ? Addressing::Raw : infoOf(instruction.opcode).addressing;
}

const BufferDeclaration* findBuffer(const Instruction& instruction, const Declarations& declared) {
  const Space space = spaceOf(instruction);
  const auto& buffers = space == Space::Uav   ? declared.uavs
                        : space == Space::Srv ? declared.srvs
                        : space == Space::Lds ? declared.lds
                                              : declared.gds;
  const auto found = buffers.find(instruction.suffixes.id);
  return found == buffers.end() ? nullptr : &found->second;
}

/// The declaration that would give an instruction what it needs.
std::string neededDeclaration(const Instruction& instruction) {
  constexpr std::string_view kPrefixes[] = {"raw_", "raw_", "struct_", ""};
  const std::string_view prefix = kPrefixes[static_cast<size_t>(addressingOf(instruction))];
  const uint32_t id = instruction.suffixes.id;
  const bool arena = instruction.suffixes.arena || infoOf(instruction.opcode).allows(kAccessSize);
  switch (spaceOf(instruction)) {
    case Space::Resource: return fmt::format("dcl_resource_id({})", id);
    case Space::Uav: return fmt::format("dcl_{}uav_id({})", arena ? "arena_" : prefix, id);
    case Space::Srv: return fmt::format("dcl_{}srv_id({})", prefix, id);
    case Space::Lds: return fmt::format("dcl_lds_id({})", id);
    default: return fmt::format("dcl_gds_id({})", id);
  }
}

std::optional<KernelKind> kindNeededBy(RegisterFile file) {
  using enum RegisterFile;
  switch (file) {
    case Input:
    case WindowCoord:
    case ObjectIndex:
    case Output: return KernelKind::Pixel;
    case Shared:
    case AbsoluteId:
    case IdInGroup:
    case GroupId:
    case AbsoluteIdFlat:
    case IdInGroupFlat:
    case GroupIdFlat: return KernelKind::Compute;
    default: return std::nullopt;
  }
}

std::string_view doubtAbout(const OpcodeInfo& info) {
  if (info.opcode == Opcode::Len || info.opcode == Opcode::Dist ||
      info.opcode == Opcode::FaceForward) {
    return "uses all four components";
  }
  if (info.opcode == Opcode::DMovc) return "picks the second source if the first is not zero";
  if (info.opcode == Opcode::AppendConsume) return "returns the counter's old value";
  if (info.space == Space::Gds && info.atomic == AtomicOp::CompareExchange) {
    return "compares with the second source and stores the third";
  }
  return {};
}

class Validator {
 public:
  Validator(const Program& program, Reporter& reporter)
      : program_(program), declared_(program.declarations), reporter_(reporter) {}

  void check(const Instruction& instruction) {
    const OpcodeInfo& info = infoOf(instruction.opcode);
    if (instruction.destination) checkDestination(*instruction.destination, info);
    for (size_t i = 0; i < instruction.sources.size(); ++i) {
      checkSource(instruction.sources[i], info, info.sources[i]);
    }
    if (info.space != Space::None) checkMemory(instruction, info);

    const Opcode opcode = instruction.opcode;
    const Location at = instruction.location;
    if (opcode == Opcode::DiscardZ || opcode == Opcode::DiscardNz || opcode == Opcode::Kill) {
      needKind(KernelKind::Pixel, info.mnemonic(), at);
    }
    if (isLogarithm(opcode) && instruction.suffixes.zeroOp == ZeroOp::Zero) {
      reporter_.error(at, "a logarithm takes no _zeroop(zero)");
    }
    if (const std::string_view choice = doubtAbout(info); !choice.empty()) {
      reporter_.warning(at, "AMD's sources disagree about '{}'; Ilium {}", info.mnemonic(), choice);
    }
  }

 private:
  /// One missing declaration or wrong version line would otherwise give an error at every use.
  void errorOnce(Location at, const std::string& message) {
    if (reported_.insert(message).second) reporter_.error(at, "{}", message);
  }

  void needKind(KernelKind kind, std::string_view name, Location at) {
    if (program_.kind == kind) return;
    errorOnce(at, fmt::format("'{}' exists only in {}", name,
                              kind == KernelKind::Pixel ? "pixel kernels (il_ps)"
                                                        : "compute kernels (il_cs)"));
  }

  void checkName(RegisterFile file, uint32_t number, Location at) {
    using enum RegisterFile;
    const std::optional<KernelKind> kind = kindNeededBy(file);
    if (kind && *kind != program_.kind) return needKind(*kind, registerName(file, number), at);
    auto need = [&](bool isDeclared, std::string_view keyword, std::string_view size) {
      if (isDeclared) return;
      errorOnce(at, fmt::format("'{}' is not declared; add '{} {}{}'", registerName(file, number),
                                keyword, registerName(file, number + (file == Shared)), size));
    };
    switch (file) {
      case Constant: return need(declared_.constantBuffers.contains(number), "dcl_cb", "[size]");
      case ImmediateConstant:
        return need(!declared_.immediateConstants.empty(), "dcl_cb", "[size]");
      case Indexed:
        return need(declared_.indexedTemps.contains(number), "dcl_indexed_temp_array", "[size]");
      case Shared: return need(number < declared_.sharedRegisters, "dcl_shared_temp", "");
      default: return;
    }
  }

  void checkRegister(const Register& reg) {
    using enum RegisterFile;
    if (reg.file == Temp || reg.file == Literal) return;
    checkName(reg.file, reg.number, reg.location);
    if (reg.index) {
      const RegisterFile file = reg.index->file;
      if (file == Memory || file == Shared || file == Timer) {
        reporter_.error(reg.location, "'{}' cannot be an index",
                        registerName(file, reg.index->number));
      } else {
        checkName(file, reg.index->number, reg.location);
      }
    } else if (reg.file == Constant || reg.file == Indexed) {
      const auto& sizes = reg.file == Constant ? declared_.constantBuffers : declared_.indexedTemps;
      const auto size = sizes.find(reg.number);
      if (size == sizes.end() || reg.offset < size->second) return;
      reporter_.warning(reg.location,
                        "element {} is past the end of '{}', which is declared with {}", reg.offset,
                        registerName(reg.file, reg.number), size->second);
    }
  }

  void checkDestination(const Destination& destination, const OpcodeInfo& info) {
    using enum RegisterFile;
    const Register& reg = destination.reg;
    if (info.result.shape == Shape::StoreMask) {
      const bool forcesComponent = std::ranges::any_of(destination.mask, [](ComponentWrite write) {
        return write == ComponentWrite::Zero || write == ComponentWrite::One;
      });
      if (reg.file != Memory || forcesComponent) {
        reporter_.error(reg.location,
                        "the first operand of '{}' is 'mem' with the components to store",
                        info.mnemonic());
      }
    } else if (reg.file == Memory) {
      reporter_.error(reg.location, "'mem' only carries the mask of a vector store");
    } else if (reg.file == Temp || reg.file == Indexed || reg.file == Global ||
               reg.file == Output || reg.file == Shared) {
      checkRegister(reg);
    } else {
      reporter_.error(
          reg.location, "{} cannot be written",
          reg.file == Literal ? "a literal" : "'" + registerName(reg.file, reg.number) + "'");
    }
  }

  void checkSource(const Source& source, const OpcodeInfo& info, SourceInfo operand) {
    using enum RegisterFile;
    const Register& reg = source.reg;
    if (reg.file == Memory) return reporter_.error(reg.location, "'mem' cannot be read");
    // Kernels name any register to get constants from it, even an output in a compute kernel.
    if (reg.file != Output || std::ranges::min(source.swizzle) < Selector::Zero) checkRegister(reg);
    if (reg.file == Timer && info.opcode != Opcode::Mov) {
      reporter_.error(reg.location, "'Tmr' can be read only by 'mov'");
    }
    const bool hasFloatModifier = source.invert || source.bias || source.timesTwo || source.sign ||
                                  source.divideByComponent != 0;
    if (hasFloatModifier && operand.type != Type::Float && operand.type != Type::Data) {
      reporter_.error(reg.location,
                      "this operand of '{}' is not a float, so it takes only _neg and _abs",
                      info.mnemonic());
    }
    constexpr uint8_t kComponentW = 0x8;
    if (operand.components == kComponentW &&
        std::ranges::count(source.swizzle, source.swizzle[3]) != 4) {
      const std::string vectorForm = fmt::format("{}_vec", info.mnemonic());
      reporter_.warning(
          reg.location, "'{}' reads only component w of this operand; name one component{}",
          info.mnemonic(), findKeyword(vectorForm) ? ", or use '" + vectorForm + "'" : "");
    }
  }

  void checkThreadLds(const Instruction& instruction) {
    const Location at = instruction.location;
    const uint32_t words = declared_.ldsWordsPerThread;
    if (words == 0) return errorOnce(at, "this needs 'dcl_lds_size_per_thread'");
    if (instruction.suffixes.ldsOffset >= words) {
      reporter_.error(at, "offset {} is past the {} words of LDS that a thread owns",
                      instruction.suffixes.ldsOffset, words);
    }
    const std::optional<Extent>& size = declared_.groupSize;
    if (!size && !declared_.maxGroupThreads)
      return errorOnce(at, "this needs 'dcl_num_thread_per_group'");
    const uint32_t threads =
        size ? (*size)[0] * (*size)[1] * (*size)[2] : *declared_.maxGroupThreads;
    const bool overlaid =
        instruction.suffixes.ldsSharing.value_or(declared_.ldsSharing) == LdsSharing::Absolute;
    const uint32_t bytes = (overlaid ? kWavefrontSize : threads) * words * 4;
    if (bytes > kMaxLdsBytes) {
      errorOnce(at, fmt::format("LDS totals {} bytes; the limit is {}", bytes, kMaxLdsBytes));
    }
  }

  void checkMemory(const Instruction& instruction, const OpcodeInfo& info) {
    const Location at = instruction.location;
    if (info.space == Space::SharedRegisters) {
      if (program_.main.size() > 1) {
        reporter_.warning(at, "on a Radeon, '{}' must be the only instruction", info.mnemonic());
      }
      return needKind(KernelKind::Compute, info.mnemonic(), at);
    }
    if (info.space == Space::Lds || info.space == Space::ThreadLds) {
      if (program_.kind != KernelKind::Compute)
        return needKind(KernelKind::Compute, info.mnemonic(), at);
      if (ldsModel_.value_or(info.space) != info.space) {
        errorOnce(at, "a kernel cannot use both lds_read_vec or lds_write_vec and LDS with an id");
      }
      ldsModel_ = info.space;
    }
    if (info.space == Space::ThreadLds) return checkThreadLds(instruction);
    if (hasFittingDeclaration(instruction, declared_)) return;

    if (info.space == Space::AppendCounter) {
      reporter_.error(at, "an append buffer's id must be below {}", kAppendCounters);
    } else if (spaceOf(instruction) != Space::Resource && findBuffer(instruction, declared_)) {
      errorOnce(at, fmt::format("'{}' needs '{}', but that id is declared as another kind",
                                info.mnemonic(), neededDeclaration(instruction)));
    } else {
      errorOnce(at,
                fmt::format("this id is not declared; add '{}'", neededDeclaration(instruction)));
    }
  }

  const Program& program_;
  const Declarations& declared_;
  Reporter& reporter_;
  std::set<std::string> reported_;
  std::optional<Space> ldsModel_;
};

}  // namespace

bool hasFittingDeclaration(const Instruction& instruction, const Declarations& declarations) {
  const Space space = spaceOf(instruction);
  if (space == Space::Resource) return declarations.resources.contains(instruction.suffixes.id);
  if (space == Space::AppendCounter) return instruction.suffixes.id < kAppendCounters;
  const BufferDeclaration* buffer = findBuffer(instruction, declarations);
  if (!buffer) return false;
  switch (addressingOf(instruction)) {
    case Addressing::Raw:
      return buffer->kind != BufferKind::Structured && buffer->kind != BufferKind::Typed;
    case Addressing::Structured: return buffer->kind == BufferKind::Structured;
    case Addressing::Typed: return buffer->kind == BufferKind::Typed;
    default: return true;
  }
}

void validate(const Program& program, Reporter& reporter) {
  Validator validator(program, reporter);
  for (const Instruction& instruction : program.main) validator.check(instruction);
  for (const auto& [label, body] : program.functions) {
    for (const Instruction& instruction : body) validator.check(instruction);
  }
  validateControlFlow(program, reporter);
}

}  // namespace ilium::il
