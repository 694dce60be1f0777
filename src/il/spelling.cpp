#include "il/spelling.h"
#include "il/opcodes.h"

namespace ilium::il {
namespace {

using enum RegisterFile;

constexpr RegisterSpelling kRegisters[] = {
    {"r", Temp, true},
    {"l", Literal, true},
    {"cb", Constant, true, true},
    {"icb", ImmediateConstant, false, true},
    {"x", Indexed, true, true},
    {"g", Global, false, true},
    {"v", Input, true},
    {"vWinCoord", WindowCoord},
    {"vObjIndex", ObjectIndex},
    {"o", Output, true},
    {"sr", Shared, true},
    {"mem", Memory},
    {"vAbsTid", AbsoluteId},
    {"vTidInGrp", IdInGroup},
    {"vThreadGrpId", GroupId},
    {"vAbsTidFlat", AbsoluteIdFlat},
    {"vTidInGrpFlat", IdInGroupFlat},
    {"vThreadGrpIdFlat", GroupIdFlat},
    {"Tmr", Timer},
    {"vaTid", AbsoluteIdFlat},
    {"vTid", IdInGroupFlat},
    {"vTGroupid", GroupIdFlat},
};

}  // namespace

std::span<const RegisterSpelling> registerSpellings() { return kRegisters; }

const RegisterSpelling& spellingOf(RegisterFile file) {
  return kRegisters[static_cast<size_t>(file)];
}

std::string registerName(RegisterFile file, uint32_t number) {
  const RegisterSpelling& spelling = spellingOf(file);
  const bool showsNumber = spelling.numbered || file == WindowCoord || file == ObjectIndex;
  return std::string(spelling.name) + (showsNumber ? std::to_string(number) : "");
}

Suffixes defaultSuffixes(Opcode opcode) {
  Suffixes suffixes;
  suffixes.accessBytes = infoOf(opcode).accessBytes;
  if (opcode == Opcode::DDiv) suffixes.zeroOp = ZeroOp::Infinity;
  return suffixes;
}

}  // namespace ilium::il
